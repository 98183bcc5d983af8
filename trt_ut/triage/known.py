"""What one scan learns of the listed bugs of its op."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.case import Case
from ..core.entry import Entry, Source
from ..core.outcomes import CORRUPT_MEMORY, Outcome
from ..core.results import KnownBugStatus
from ..core.verdict import Verdict
from .identity import Bug


@dataclass
class Known:
    entry: Entry
    #: Whether the entry is trusted: it then stands in for most of its cases, and must not pass.
    binding: bool
    tried: int = 0
    #: The failures that it explains, by outcome.
    ranks: dict[Outcome, list[int | None]] = field(default_factory=dict)
    examples: dict[Outcome, Verdict] = field(default_factory=dict)
    fixed: bool = False
    passing_rank: int | None = None  # of the first candidate that matches and passes

    @property
    def too_wide(self) -> bool:
        return self.binding and self.passing_rank is not None and not self.fixed

    def status(self, drawn: Sequence[Case]) -> KnownBugStatus:
        entry, status = self.entry, "reproduced" if self.ranks else "not-run"
        return KnownBugStatus(
            cause=entry.cause,
            outcome=entry.fault.outcome,
            share=round(sum(bool(entry.when(case)) for case in drawn) / max(len(drawn), 1), 3),
            status="fixed" if self.fixed else "too-wide" if self.too_wide else status,
            baseline=entry.path.name if entry.source is Source.BASELINE else "",
        )


class KnownBugs(list[Known]):
    def masking(self, case: Case) -> list[Known]:
        return [known for known in self if known.binding and known.entry.when(case)]

    def explaining(self, verdict: Verdict, pinned_by: Known | None = None) -> Known | None:
        """A pinned case is its entry's whatever the trigger, unless it fails in another way."""
        if not verdict.failed:
            return None
        if pinned_by and pinned_by.entry.fault.covers(verdict.fault):
            return pinned_by
        bugs = ((known, Bug(known.entry.fault, known.entry.when)) for known in self)
        found = next((k for k, bug in bugs if bug.explains(verdict.fault, verdict.case)), None)
        return found or self._explaining_by_corruption(verdict, pinned_by)

    def _explaining_by_corruption(self, verdict: Verdict, pinned_by: Known | None) -> Known | None:
        """A listed write out of bounds fails in any way, and need not be noticed in every run."""
        corrupting = [known for known in self if known.entry.fault.said == CORRUPT_MEMORY]
        suspects = self if corrupting and verdict.said == CORRUPT_MEMORY else corrupting
        return next((k for k in suspects if k is pinned_by or k.entry.when(verdict.case)), None)

    def count_candidate(self, verdict: Verdict, rank: int) -> None:
        for known in self.masking(verdict.case):
            known.tried += verdict.failed or verdict.outcome is Outcome.PASS
            if verdict.outcome is Outcome.PASS and known.passing_rank is None:
                known.passing_rank = rank
