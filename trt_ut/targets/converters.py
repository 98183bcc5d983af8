"""Which of Paddle 3's converters a change touches, and which of them no op module reaches."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from ..authoring.loading import uncovered
from ..backends.paddle.pir.source import PACKAGE, Function, functions, ops_using
from ..core.pir import is_pir, ops_converted_by, ops_reaching


def stated_reason(op: str) -> str:
    """Empty unless the suite says why this converter has no op module."""
    reasons = uncovered().PIR_UNCOVERED if is_pir(op) else uncovered().UNCOVERED
    return next((reason for reason, ops in reasons.items() if op in ops), "")


def unreached(converter: Function, modules: Collection[str]) -> list[str]:
    """Of its ops. One that works in place is left to the plain one, if it converts that too."""
    own = [op for op in converter.ops if not (op.endswith("_") and op[:-1] in converter.ops)]
    return [op for op in own if not ops_reaching([op], modules)]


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


def gaps(changed: Collection[str], source: str | None, modules: Collection[str]) -> dict[str, bool]:
    """A sentence for each changed converter without an op module, and whether it fails a gate.

    It does not if the suite says why there is none, and other ops' modules reach the same code.
    """
    found = {}
    for converter in functions(Path(source, PACKAGE)) if source else ():
        for op in (op for op in unreached(converter, modules) if op in changed):
            reason = stated_reason(op)
            remedy = reason or f"To start one, run `python -m trt_ut new {op}`."
            excused = reason and ops_reaching(converter.ops, modules)
            found[_gap(op, remedy)] = not excused
    for name in sorted(name for name in changed if not is_pir(name)):
        if not (ops_converted_by(name) & set(modules) or name in uncovered().REACHED_BY_PATTERNS):
            remedy = stated_reason(name) or "docs/op-modules.md shows how to write one."
            found[_gap(name, remedy)] = True
    return found


def _gap(op: str, remedy: str) -> str:
    return f"The converter of {op} is new or changed, and no op module reaches it. {remedy}"
