"""Which of Paddle 3's converters a change touches, and which of them no op module reaches."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ..authoring.loading import uncovered
from ..backends.paddle.pir.source import PACKAGE, Function, functions, ops_using
from ..core.pir import is_pir, ops_converted_by, ops_reaching


def stated_reason(op: str) -> str:
    """Empty unless the suite says why this converter has no op module."""
    reasons = uncovered().PIR_UNCOVERED if is_pir(op) else uncovered().UNCOVERED
    return next((reason for reason, ops in reasons.items() if op in ops), "")


def unreached(converter: Function, modules: Collection[str]) -> list[str]:
    """Of its ops. One that works in place counts by itself, as converters tell ops by name."""
    return [op for op in converter.ops if not ops_reaching([op], modules)]


def changed_converters(source: Path, base: Path, file: str | None = None) -> set[str]:
    """The PIR ops whose converters, or the helpers that those call, are not as in the base.

    A change between the functions counts for the whole file. `file` is one within the package.
    """
    new, old = (functions(root / PACKAGE) for root in (source, base))
    names: set[str] = set()
    for each in [file] if file else {function.file for function in (*new, *old)}:
        now, rest_now = _texts(source / PACKAGE / each, [f for f in new if f.file == each])
        then, rest_then = _texts(base / PACKAGE / each, [f for f in old if f.file == each])
        names |= {name for name, _ in (now ^ then if rest_now == rest_then else now | then)}
    lost = {op for each in old if each.name in names for op in each.ops}
    return ops_using(names, new) | lost


def _texts(file: Path, own: Iterable[Function]) -> tuple[set[tuple[str, str]], list[str]]:
    """Each function's name and text, and the other lines that are not blank."""
    rest = dict(
        enumerate(file.read_text(errors="replace").split("\n"), 1) if file.is_file() else ()
    )
    texts = {(each.name, "\n".join(map(rest.pop, each.lines))) for each in own}
    return texts, [line for line in rest.values() if line.strip()]


class Gap(NamedTuple):
    """A changed converter that no op module reaches."""

    op: str

    @property
    def fails(self) -> bool:
        """Whether it fails a gate. It does not if the suite says why it can have no module."""
        return not stated_reason(self.op)

    def __str__(self) -> str:
        lack = f"The converter of {self.op} is new or changed, and no op module reaches it."
        return f"{lack} {stated_reason(self.op) or remedy(self.op)}"


def remedy(op: str) -> str:
    if is_pir(op):
        return f"To start a module, run `python -m trt_ut new {op}`."
    return "docs/op-modules.md shows how to write a module."


def gaps(changed: Collection[str], source: str | None, modules: Collection[str]) -> list[Gap]:
    """`changed` holds PIR ops, whose converters are in `source`, and converters in C++."""
    every = functions(Path(source, PACKAGE)) if source else []
    lacking = {op for each in every for op in unreached(each, modules) if op in changed}
    for name in changed:
        reached = ops_converted_by(name) & set(modules) or name in uncovered().REACHED_BY_PATTERNS
        if not (is_pir(name) or reached):
            lacking.add(name)
    return [Gap(op) for op in sorted(lacking)]
