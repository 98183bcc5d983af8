"""A case that somebody gives, as a target."""

from __future__ import annotations

from pathlib import Path

from ..core.case import Case
from ..engine.target import Target
from ..generate.candidates import Candidate, Candidates


class GivenCases(Target):
    given = True

    def __init__(self, name: str, path: Path, *cases: Case) -> None:
        self.op, self.name, self.path, self._cases = name, name, path, cases

    def candidates(self) -> Candidates:
        return _Listed(self._cases)


class _Listed(Candidates):
    def __init__(self, cases: tuple[Case, ...]) -> None:
        super().__init__(None, None)
        self._cases = cases

    def _pool(self, number: int) -> list[Candidate]:
        return [Candidate(case) for case in self._cases]
