"""Guesses at an op module for a PIR op, from the signatures of Paddle's public functions."""

from __future__ import annotations

import difflib
import importlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import UsageError
from ..core.program import PIR_PREFIX
from .installed import import_paddle

_PACKAGES = (
    "paddle", "paddle.nn.functional", "paddle.linalg", "paddle.vision.ops", "paddle.geometric",
    "paddle.incubate.nn.functional",
)  # fmt: skip
_FUNCTIONS_TRIED = 3
# The widest of each comes first.
_DTYPES = ("t.NUMERIC", "t.FLOAT", "t.INTEGER", '"bool"')
_RANKS = ("(0, 5)", "(1, 5)", "(0, 4)", "(1, 4)", "(2, 5)", "4", "3", "5", "2", "1")
DOMAINS = (
    "",
    "t.Values(low=-8, high=8)",
    "t.Values(gap=0.0625)",
    "t.Values(low=-0.9375)",
    "t.Values(low=0.0625)",
    "t.Values(low=-0.9375, high=0.9375)",
    "t.Values(low=1)",
    "t.Values(low=0.0625, high=0.9375)",
)
# Native Paddle checks no index, so a wrong guess would give garbage and no error.
_INDICES = re.compile(r"ind(ex|ices)|label|target|ids$|_num$|length|offset")
_IS_X = re.compile(r"(^|=)x$|\[x,")
_MODULE = """\
import paddle

import trt_ut as t


class Test{title}(t.TrtLayerAutoScanTest):
    op = "{op}"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank={rank}, dtypes={dtypes}{values}))
        return self.call({arguments})
"""
_ONE_LINE = 100 - len("        return self.call()")


@dataclass(frozen=True)
class Guess:
    op: str
    function: str
    arguments: Sequence[str]
    #: The parameters that it has no value for, and gives `...`.
    unknown: Sequence[str] = ()
    dtypes: str = "t.FLOAT"
    rank: str = "(1, 5)"
    domain: str = ""

    @property
    def text(self) -> str:
        parts = [self.function, *self.arguments]
        if len(arguments := ", ".join(parts)) > _ONE_LINE:
            arguments = "".join(f"\n{'':12}{part}," for part in parts) + f"\n{'':8}"
        return _MODULE.format(
            title=self.op.removeprefix(PIR_PREFIX).title().replace("_", ""),
            op=self.op,
            rank=self.rank,
            dtypes=self.dtypes,
            values=self.domain and f", values={self.domain}",
            arguments=arguments,
        )


def check_op(op: str) -> None:
    known = [name for name in dir(import_paddle().base.libpaddle.pir.ops) if name[0] != "_"]
    if (name := op.removeprefix(PIR_PREFIX)) not in known:
        near = [PIR_PREFIX + each for each in difflib.get_close_matches(name, known, 4)]
        hint = f" Nearest: {', '.join(near)}." if near else ""
        raise UsageError(f"this Paddle has no op {op}.{hint}")


def calls(op: str) -> list[Guess]:
    """Of each public function that may make the op: with its options varied, and without them."""
    found = list(itertools.islice(_functions(op.removeprefix(PIR_PREFIX)), _FUNCTIONS_TRIED))
    guesses = [
        _call(op, name, function, varied) for name, function in found for varied in (True, False)
    ]
    return list({guess.text: guess for guess in guesses}.values())


def forms(call: Guess) -> Iterator[Guess]:
    """With each of the dtypes and ranks that its first tensor might have."""
    return (replace(call, dtypes=dtypes, rank=rank) for dtypes in _DTYPES for rank in _RANKS)


def _functions(op: str) -> Iterator[tuple[str, Callable[..., Any]]]:
    """Those that are named like the op or else those whose code names it, the shortest first."""
    modules = map(importlib.import_module, _PACKAGES)
    public = {
        f"{module.__name__}.{name}": function
        for module in modules
        for name in module.__all__
        if inspect.isfunction(function := getattr(module, name, None))
        and name.endswith("_") == op.endswith("_")
    }
    plain = op.replace("_", "")
    alike = [name for name in public if name.rpartition(".")[2].replace("_", "") == plain]
    mentions = {name: _names_in(function) for name, function in public.items()}
    making = [name for name in mentions if {"_C_ops", op} <= set(mentions[name])]
    making.sort(key=lambda name: len(mentions[name]))
    return ((name, public[name]) for name in alike or making)


def _names_in(function: Callable[..., Any]) -> tuple[str, ...]:
    inner = inspect.unwrap(function)
    return inner.__code__.co_names if inspect.isfunction(inner) else ()


def _call(op: str, name: str, function: Callable[..., Any], varied: bool) -> Guess:
    arguments, unknown = list[str](), []
    for each in inspect.signature(function).parameters.values():
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        if each.default is each.empty or each.name in ("x", "y") or not arguments:
            value = _required(each, varied, first=not any(map(_IS_X.search, arguments)))
            unknown += [] if value else [each.name]
            arguments.append(f"{each.name}={value or '...'}" if arguments else value or "...")
        elif option := _option(each, varied):
            arguments.append(f"{each.name}={option}")
    return Guess(op, name, arguments, unknown)


def _required(parameter: inspect.Parameter, varied: bool, *, first: bool) -> str:
    name, kind = parameter.name, str(parameter.annotation)
    like_x = "t.TensorConfig(x.shape, x.dtype, x.values)"
    if name in ("axis", "dim"):
        return "draw.axis(x.rank)"
    if name in ("condition", "mask"):
        return 't.TensorConfig(x.shape, "bool")'
    if _INDICES.search(name):
        return ""
    if re.match(r"(Tensor \| )?(list|Sequence)\[Tensor", kind):
        return f"[x, {like_x}]"
    if re.fullmatch(r"Tensor( \| None)?", kind) or name in ("x", "y", "input", "other"):
        return "x" if first else f"draw.operand({like_x})"
    if re.match(r"(Tensor \| )?(float\b|Numeric)", kind):
        return "draw.choice(0.5, 2.0)"
    if re.match(r"(Tensor \| )?(int\b|Size\d)", kind):
        return "draw.choice(1, 2)" if varied else "1"
    return ""


def _option(parameter: inspect.Parameter, varied: bool) -> str:
    """Empty to leave it at its default."""
    name, default = parameter.name, parameter.default
    if name == "training":
        return "False"
    if not varied:
        return ""
    if name in ("axis", "dim"):
        return "draw.axis(x.rank)"
    if isinstance(default, bool):
        return f"draw.choice({default}, {not default})"
    if isinstance(default, float):
        return f"draw.choice({default}, {default / 2 or 0.5})"
    return ""
