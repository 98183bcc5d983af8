"""A case that somebody gives, as a target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..bugs.entry import Entry
from ..bugs.store import built_in_entries
from ..core.case import Case
from ..core.options import Options
from ..engine.backend_scan import BackendScan
from ..engine.events import Judged
from ..engine.spelling import ignored_names
from ..engine.target import Target
from ..generate.candidates import Candidate, Candidates


class GivenCases(Target):
    given = True

    def __init__(self, name: str, path: Path, *cases: Case) -> None:
        self.op, self.name, self.path, self._cases = name, name, path, cases

    def known_bugs_of(self, name: str) -> Sequence[Entry]:
        return built_in_entries(name)

    def candidates(self) -> Candidates:
        return _Listed(self._cases)


class ReplayedCase(Target):
    as_is = True

    def __init__(self, path: Path, case: Case) -> None:
        self.op, self.name, self.path, self._case = case.op.type, path.stem, path, case

    def candidates(self) -> Candidates:
        """None, since a scan passes over those that a backend is known to refuse."""
        return _Listed(())

    def steps(self, scans: Sequence[BackendScan], options: Options) -> Iterator[Judged]:
        case, executor = self._case, scans[0].judge.executor
        prepared, warnings = executor.prepare(case), ignored_names(case, executor.describe)
        for each in scans:
            verdict = replace(each.judge(case, prepared), warnings=warnings)
            yield Judged(each.backend, each.culprits.add(Candidate(case), verdict))


class _Listed(Candidates):
    def __init__(self, cases: tuple[Case, ...]) -> None:
        super().__init__(None, None)
        self._cases = cases

    def _pool(self, number: int) -> list[Candidate]:
        return [Candidate(case) for case in self._cases]
