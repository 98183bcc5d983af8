"""The one rule for "the same bug": a failure has an entry's signature, and meets its trigger."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..core.case import Case
from ..core.outcomes import CORRUPT_MEMORY, FINITE, NON_FINITE, VALUES, Outcome, Signature
from ..core.results import Finding, KnownBugStatus
from ..core.verdict import Verdict
from .entry import Entry, Source

_ERRORS = (Outcome.BUILD_ERROR, Outcome.RUN_ERROR, Outcome.CRASH)
_PINNED_RUNS = 3  # a bug that reads stray memory gives numbers in one run and NaN in the next
# How a finding's case file notes its mismatch. The first that fits counts.
_NOTED_KINDS = {
    r"values wrong, the worst at \[.*\]: (got )?(nan|-?inf)\b": NON_FINITE,
    r"values wrong, the worst at": FINITE,
    r"values wrong": VALUES,
    r"has shape \[": "shape",
    r"has dtype": "dtype",
}


def same_bug(a: Finding, b: Finding) -> bool:
    """For the findings of separate scans, such as the rounds of a time budget."""
    if len({(each.op, each.row, each.backend, each.status, each.outcome) for each in (a, b)}) > 1:
        return False
    if a.bug or b.bug:
        return a.bug == b.bug
    if (a.signature, a.flaky) != (b.signature, b.flaky):
        return False
    if a.known or (a.id and a.id == b.id):
        return True
    # A shrunk finding's trigger was tested; an unshrunk one's is a guess.
    pairs = [(x, y) for x, y in ((a, b), (b, a)) if x.shrinking or not y.shrinking]
    return all(x.trigger and x.trigger(y.features) for x, y in pairs)


@dataclass
class Known:
    """What one scan learns of an entry."""

    entry: Entry
    judge: Callable[[Case], Verdict]
    #: A trusted entry stands in for most of its cases, and its pinned case must not pass.
    trusted: bool
    tried: int = 0
    #: The failures that it explains, by outcome.
    ranks: dict[Outcome, list[int | None]] = field(default_factory=dict)
    examples: dict[Outcome, Verdict] = field(default_factory=dict)
    fixed: bool = False
    passing_rank: int | None = None  # of the first candidate that matches and passes
    _runs: list[Verdict] = field(default_factory=list)  # of the pinned case

    def run_pinned(self, number: int) -> Verdict:
        """Each run is made once, by whichever needs it first."""
        if number == len(self._runs):
            self._runs.append(self.judge(self.entry.pinned_case()))
        return self._runs[number]

    def fails_like(self, verdict: Verdict) -> bool:
        stated = self.entry.signature
        if stated.outcome in _ERRORS and verdict.outcome in _ERRORS and verdict.screened:
            # An engine words and times an error otherwise than its network does.
            pinned = self.run_pinned(0)
            return (
                stated.covers(verdict.signature)
                or (pinned.base or pinned).signature == verdict.signature
            )
        if stated.outcome is not Outcome.MISMATCH or stated.kind not in (None, VALUES):
            return stated.covers(verdict.signature)
        fits = stated._replace(kind=None).covers(verdict.signature)
        return fits and verdict.signature.form in (each.form for each in self._shown())

    def _shown(self) -> Iterator[Signature]:
        """The mismatches of the pinned case, for an entry that leaves their kind open.

        It is run only when a failure needs that. A run counts if it agrees with what was stored,
        so that a change for the worse is not taken for the bug. With no evidence, the entry is
        for wrong numbers.
        """
        stored = self._stored
        if seen := stored.kind not in (None, VALUES):
            yield stored
        for number in range(_PINNED_RUNS):
            run = self.run_pinned(number)
            run = run.base or run  # beside a base, an entry names the base's failures
            if not run.outcome.judged:
                break
            if any(map(stored._replace(error=None).covers, run.signatures)):
                seen = True
                yield from run.signatures
        if not seen:
            yield Signature(Outcome.MISMATCH, stored.stage or "run", FINITE)

    @cached_property
    def _stored(self) -> Signature:
        """The entry's fault, with what the note of its pinned case adds."""
        stated, note = self.entry.signature, self.entry.pinned_case().note
        kinds = (k for text, k in _NOTED_KINDS.items() if re.match(f"mismatch: .*{text}", note))
        if not (kind := next(kinds, None)):
            return stated
        return stated._replace(kind=kind, stage="reload" if "and reloading" in note else "run")

    @property
    def corrupts(self) -> bool:
        return self.entry.signature.error == CORRUPT_MEMORY

    @property
    def too_wide(self) -> bool:
        passes = self.passing_rank is not None and not self.entry.flaky
        return self.trusted and passes and not self.fixed

    def status(self, drawn: Sequence[Case]) -> KnownBugStatus:
        entry, status = self.entry, "reproduced" if self.ranks else "not-run"
        return KnownBugStatus(
            bug=entry.bug,
            cause=entry.cause,
            outcome=entry.signature.outcome,
            share=round(sum(bool(entry.when(case)) for case in drawn) / max(len(drawn), 1), 3),
            status="fixed" if self.fixed else "too-wide" if self.too_wide else status,
            baseline=entry.path.name if entry.source is Source.BASELINE else "",
        )


class KnownBugs(list[Known]):
    def masking(self, case: Case) -> list[Known]:
        return [known for known in self if known.trusted and known.entry.when(case)]

    def explaining(self, verdict: Verdict, pinned_by: Known | None = None) -> Known | None:
        """A pinned case is its entry's whatever the trigger, unless it fails in another way."""
        if not verdict.failed:
            return None
        if pinned_by and (pinned_by.corrupts or pinned_by.fails_like(verdict)):
            return pinned_by
        outcomes = _ERRORS if verdict.screened and verdict.outcome in _ERRORS else [verdict.outcome]
        alike = (known for known in self if known.entry.signature.outcome in outcomes)
        found = next(
            (k for k in alike if k.entry.when(verdict.case) and k.fails_like(verdict)), None
        )
        return found or self._explaining_by_corruption(verdict, pinned_by)

    def _explaining_by_corruption(self, verdict: Verdict, pinned_by: Known | None) -> Known | None:
        """A listed write out of bounds fails in any way, and need not be noticed in every run."""
        corrupting = [known for known in self if known.corrupts]
        suspects = self if corrupting and verdict.error == CORRUPT_MEMORY else corrupting
        return next((k for k in suspects if k is pinned_by or k.entry.when(verdict.case)), None)

    def count_candidate(self, verdict: Verdict, rank: int) -> None:
        for known in self.masking(verdict.case):
            known.tried += verdict.failed or verdict.outcome is Outcome.PASS
            if verdict.outcome is Outcome.PASS and known.passing_rank is None:
                known.passing_rank = rank
