"""Known bugs, as op modules declare them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.specifiers import SpecifierSet

from ..bugs.entry import Entry, Source
from ..bugs.store import entries_of, read_store
from ..core.case import Case
from ..core.outcomes import Outcome, Signature


@dataclass(frozen=True, kw_only=True)
class KnownBug:
    """A bug that does not fail the scan.

    `when` picks out the cases that have it: a function, or a `Trigger`. `case` is a case file that
    shows it, relative to the op module. `versions` limits the installs that it applies to, by names
    that `doctor` prints, as in {"paddle": "<3"}. `seen_on` lists the installs that showed it.

    A mismatch explains only the kinds of difference that its case shows.
    """

    backend: str | tuple[str, ...]
    outcome: str
    when: Callable[[Case], object]
    cause: str
    case: str
    versions: Mapping[str, str] = field(default_factory=dict)
    seen_on: Sequence[Mapping[str, str]] = ()

    def __post_init__(self) -> None:
        allowed = [each for each in Outcome if each.failure or each is Outcome.DECLINED]
        if self.outcome not in allowed:
            raise ValueError(f"a known bug's outcome is one of {', '.join(allowed)}")
        if not self.cause.strip():
            raise ValueError("a known bug needs a cause")
        if not all(isinstance(install, Mapping) for install in self.seen_on):
            raise ValueError('seen_on is a list of installs, such as [{"paddle": "2.6.2"}]')
        for specifier in self.versions.values():
            SpecifierSet(specifier)


def module_entries(op: str, bugs: Sequence[KnownBug], module: Path) -> list[Entry]:
    """Those that a module declares, and those in the store `known` beside it.

    Declarations with one cause are one bug, which is named after the first one's case.
    """
    names = {bug.cause: Path(bug.case).stem for bug in reversed(bugs)}
    declared = [
        Entry(
            source=Source.LISTED,
            bug=names[bug.cause],
            cause=bug.cause,
            op=op,
            backends=[bug.backend] if isinstance(bug.backend, str) else bug.backend,
            signature=Signature(Outcome(bug.outcome)),
            when=bug.when,
            path=module.parent / bug.case,
            versions=bug.versions,
            seen_on=bug.seen_on,
        )
        for bug in bugs
    ]
    return declared + entries_of(op, read_store(module.parent / "known", Source.LISTED))
