"""A case's PIR program as calls of `paddle._C_ops`. This runs in a worker."""

from __future__ import annotations

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...backends.base import Job
from ...backends.paddle.model import core, paddle
from ...backends.paddle.pir.translation import Translation
from ...core.errors import UsageError
from ...core.literals import literal
from ...core.program import Array

CONSTANTS = ("pd_op.full", "pd_op.full_int_array")
_CPP_APIS = ("api", "fused_api")
_TAKEN = ("np", "paddle", "_C_ops", "self", "weight", "Assign", "main", "startup")


@dataclass
class Calls:
    """The body of a function from the inputs to the outputs."""

    inputs: dict[str, str] = field(default_factory=dict)  # its parameters, by the case's names
    weights: dict[str, Array] = field(default_factory=dict)  # by the variable that it reads
    ops: list[str] = field(default_factory=list)
    lines: list[tuple[str, list[str]]] = field(default_factory=list)  # each call and its arguments
    outputs: dict[str, str] = field(default_factory=dict)  # by the case's names
    ranks: list[int] = field(default_factory=list)  # of the outputs, as the program declares them


def calls_of(job: Job, wanted: str | None) -> Calls:
    """For one output, or else for all that the last op gives: Paddle compares no others."""
    translation = Translation(job, single=False)
    outputs = dict(zip(job.case.outputs, translation.outputs, strict=True))
    outputs = {n: v for n, v in outputs.items() if wanted in (None, n) and not _is_hidden(v)}
    if not outputs:
        raise UsageError("Paddle's function does not return the output that is wrong")
    ops = list(translation.program.global_block().ops)
    if not wanted:
        whole = _needed(ops, list(outputs.values()))
        outputs = {n: v for n, v in outputs.items() if v.get_defining_op().id() == whole[-1].id()}
        if len(_needed(ops, list(outputs.values()))) < len(whole):
            raise UsageError("it compares only the last op's results, and the case has others")
    writer = _Writer(translation)
    for op in _needed(ops, list(outputs.values())):
        writer.add(op)
    writer.calls.outputs = {name: writer.text(value) for name, value in outputs.items()}
    writer.calls.ranks = [len(value.shape) for value in outputs.values()]
    return writer.calls


def _is_hidden(value: Any) -> bool:
    op = value.get_defining_op()
    is_paddles = op.name().startswith("pd_op.")
    return bool(is_paddles and op.get_output_intermediate_status()[value.index()])


def _needed(ops: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    wanted, found = {value.id for value in values}, []
    for op in reversed(ops):
        if any(result.id in wanted for result in op.results()):
            found.append(op)
            wanted.update(each.id for each in op.operands_source() if each.initialized())
    return found[::-1]


class _Writer:
    def __init__(self, translation: Translation) -> None:
        self.calls, self._scope = Calls(), translation.scope
        self._texts: dict[int, str] = {}  # by value
        self._taken = set(_TAKEN)

    def text(self, value: Any) -> str:
        """A constant gets a line of its own only where a tensor is needed."""
        if value.id not in self._texts:
            self._call(value.get_defining_op())
        return self._texts[value.id]

    def add(self, op: Any) -> None:
        name, attrs, first = op.name(), op.attrs(), op.result(0).id
        if name in ("pd_op.feed", "pd_op.data"):
            self._texts[first] = self.calls.inputs[attrs["name"]] = self._variable(attrs["name"])
        elif name in ("builtin.parameter", "builtin.constant"):
            own = attrs.get("parameter_name") or attrs["value"]
            self._texts[first] = variable = self._variable(own)
            self.calls.weights[variable] = np.array(self._scope.var(own).get_tensor())
        elif name == "builtin.combine":
            self._texts[first] = f"[{', '.join(map(self.text, op.operands_source()))}]"
        elif name == "builtin.split":
            whole = self.text(op.operand_source(0))
            self._texts |= {each.id: f"{whole}[{n}]" for n, each in enumerate(op.results())}
        elif name not in CONSTANTS:
            self._call(op)

    def _call(self, op: Any) -> None:
        function = op.name().replace("pd_op.", "_C_ops.")
        arguments = [self._argument(op, *each) for each in _parameters(op)]
        if op.name() in ("pd_op.argmax", "pd_op.argmin"):  # releases differ in `_C_ops` for these
            x, axis, keepdim, flatten, dtype = arguments
            function = op.name().replace("pd_op.", "paddle.")
            arguments = [x, "None" if flatten == "True" else axis, keepdim, dtype]
        variable = self._variable("out")
        self.calls.ops.append(op.name())
        self.calls.lines.append((f"{variable} = {function}", arguments))
        given = [each for each in op.results() if not _is_hidden(each)]
        for number, each in enumerate(given):
            self._texts[each.id] = f"{variable}[{number}]" if given[1:] else variable

    def _argument(self, op: Any, name: str, takes_tensor: bool) -> str:
        if name in op.get_attr_names():
            return _attribute(op.attrs()[name])
        value = op.operand_source(op.get_input_names().index(name))
        if not value.initialized():
            return "None"
        maker = value.get_defining_op()
        if takes_tensor or maker.name() not in CONSTANTS:
            return self.text(value)
        number = maker.attrs()["value"]
        whole = maker.name() == CONSTANTS[0] and value.dtype.name.startswith("INT")
        return _attribute(int(number) if whole else number)

    def _variable(self, name: str) -> str:
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        stem = stem if stem.isidentifier() and not keyword.iskeyword(stem) else f"x_{stem}"
        name, number = stem, 1
        while name in self._taken:
            name, number = f"{stem}_{number}", number + 1
        self._taken.add(name)
        return name


def _parameters(op: Any) -> list[tuple[str, bool]]:
    """Those of its function in order, each with whether it takes tensors only.

    Only Paddle's C++ API tells where the attributes that PIR makes operands stand among the others.
    """
    own = [*op.get_input_names(), *op.get_attr_names()]
    name = op.name().removeprefix("pd_op.").removesuffix("_")
    declared = re.search(rf"^PADDLE_API .* {name}\((.*)\);$", _cpp_api(), re.MULTILINE)
    listed = re.sub("{.*?}", "", declared[1]) if declared else ""  # without lists as defaults
    found = re.findall(r"(?:^|, )(?:const )?(\S+) (\w+)", listed)
    ordered = {each: "Tensor" in kind for kind, each in found if each in own}
    if not ordered:
        return [(each, True) for each in own if each != "stop_gradient"]
    return list(ordered.items())


@cache
def _cpp_api() -> str:
    folder = Path(paddle.sysconfig.get_include(), "paddle/phi/api/include")
    return "".join(path.read_text() for path in folder.glob("*api.h") if path.stem in _CPP_APIS)


def _attribute(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_attribute, value))}]"
    if isinstance(value, core.DataType):
        return "None" if value.name == "UNDEFINED" else f"paddle.{value.name.lower()}"
    if isinstance(value, core.Place):
        return "paddle.framework._current_expected_place()"
    if isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) == value:
        value = value if value.is_integer() else float(str(np.float32(value)))
    return literal(value, used=0)
