"""A case that somebody gives, as a target."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..bugs.entry import Entry
from ..bugs.store import built_in_entries
from ..core.case import Case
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


class _Listed(Candidates):
    def __init__(self, cases: tuple[Case, ...]) -> None:
        super().__init__(None, None)
        self._cases = cases

    def _pool(self, number: int) -> list[Candidate]:
        return [Candidate(case) for case in self._cases]
