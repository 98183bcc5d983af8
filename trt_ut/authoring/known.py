"""Known bugs, as op modules declare them."""

from __future__ import annotations

import glob
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet

from ..core.case import Case
from ..core.entry import Entry, Source, read_bug
from ..core.outcomes import KINDS, Fault, Outcome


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
    """Those that a module declares, and those of its op in the folder `known` beside it."""
    declared = [
        Entry(
            source=Source.MODULE,
            op=op,
            backends=[bug.backend] if isinstance(bug.backend, str) else bug.backend,
            fault=Fault(Outcome(bug.outcome)),
            when=bug.when,
            cause=bug.cause,
            path=module.parent / bug.case,
            versions=bug.versions,
            seen_on=bug.seen_on,
        )
        for bug in bugs
    ]
    stored = [entry for entry in _stored(module.parent / "known") if entry.op == op]
    return [each for entry in (*declared, *stored) for each in (entry, *_further_kinds(entry))]


def _further_kinds(entry: Entry) -> list[Entry]:
    """A mismatch pinned by NAME.json may show in other ways too, as NAME.shape.json would pin."""
    if entry.fault.outcome is not Outcome.MISMATCH:
        return []
    paths = sorted(entry.path.parent.glob(f"{glob.escape(entry.path.stem)}.*.json"))
    further = (path for path in paths if path.suffixes[-2].removeprefix(".") in KINDS)
    return [replace(entry, path=path, fault=Fault(Outcome.MISMATCH)) for path in further]


@cache
def _stored(folder: Path) -> list[Entry]:
    bugs = {path: read_bug(path) for path in sorted(folder.glob("*.json"))}
    return [bug.entry(Source.MODULE, path) for path, bug in bugs.items() if bug]
