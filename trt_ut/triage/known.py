"""What one scan learns of the known bugs of its op."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..authoring.known import KnownBug
from ..core.case import Case
from ..core.outcomes import Fault, Outcome
from ..core.results import KnownBugStatus
from ..core.verdict import Verdict
from .identity import Bug


@dataclass
class Known:
    declared: KnownBug
    tried: int = 0
    failures: int = 0
    example: Verdict | None = None
    fixed: bool = False  # the pinned case passed
    passing_rank: int | None = None  # of the first candidate that matches and passes

    @property
    def bug(self) -> Bug:
        return Bug(Fault(Outcome(self.declared.outcome)), self.declared.when)

    def status(self, drawn: Sequence[Case]) -> KnownBugStatus:
        status = "reproduced" if self.failures else "not-run"
        status = "fixed" if self.fixed else status if self.passing_rank is None else "too-wide"
        share = sum(bool(self.bug.when(case)) for case in drawn) / max(len(drawn), 1)
        return KnownBugStatus(
            cause=self.declared.cause,
            outcome=self.bug.fault.outcome,
            share=round(share, 3),
            status=status,
        )


class KnownBugs(list[Known]):
    def __init__(self, bugs: Iterable[KnownBug]) -> None:
        super().__init__(map(Known, bugs))

    def matching(self, case: Case) -> list[Known]:
        return [known for known in self if known.declared.when(case)]

    def explaining(self, verdict: Verdict) -> Known | None:
        return next((k for k in self if k.bug.explains(verdict.fault, verdict.case)), None)

    def claim(self, verdict: Verdict, rank: int | None, pinned_by: Known | None = None) -> bool:
        """Count a verdict. Returns whether it is the failure of a known bug."""
        for known in self.matching(verdict.case) if rank is not None else ():
            known.tried += verdict.failed or verdict.outcome is Outcome.PASS
            if verdict.outcome is Outcome.PASS and known.passing_rank is None:
                known.passing_rank = rank
        if not verdict.failed:
            return False
        # Where stale memory decides how a bug fails, its pinned case may be another entry's too.
        own = pinned_by and pinned_by.declared.outcome == verdict.outcome
        owner = pinned_by if own else self.explaining(verdict)
        if owner:
            owner.failures += 1
            owner.example = verdict if pinned_by else owner.example or verdict
        return owner is not None
