"""Sorts the verdicts of one op on one backend: known, pre-existing, or new and to be grouped."""

from __future__ import annotations

from collections.abc import Iterator

from ..bugs.entry import EVERY_OP, Source
from ..bugs.fitting import shared_attributes
from ..bugs.matching import Known, KnownBugs
from ..bugs.relations import true_relations
from ..core.features import Features, features_of
from ..core.outcomes import Outcome, Signature
from ..core.results import Finding, Status
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from .findings import make_finding
from .grouping import Failure, Grouper
from .shrink import Allowance
from .standing import is_preexisting

_UNTESTED = "; a guess, as no nearby case was tried: it may be several bugs"


class Triage:
    def __init__(self, op: str, backend: str, known: KnownBugs, grouper: Grouper) -> None:
        self._op, self._backend, self.known, self.grouper = op, backend, known, grouper
        self._new: list[Failure] = []
        # Those that no entry names: the smallest, and the ranks of all.
        self._preexisting: dict[Signature, tuple[Failure, list[int | None]]] = {}

    @property
    def waiting(self) -> int:
        """The new failures that have not been grouped."""
        return len(self._new)

    def is_new(self, verdict: Verdict) -> bool:
        return verdict.failed and not is_preexisting(verdict) and not self._owner(verdict)

    def _owner(self, verdict: Verdict, pinned_by: Known | None = None) -> Known | None:
        """Beside a base, an entry explains only what the base shows too.

        The base declines the cases of a new converter, but can show a bug in shared code.
        """
        if not verdict.base or is_preexisting(verdict):
            return self.known.explaining(verdict, pinned_by)
        if verdict.base.outcome is not Outcome.DECLINED:
            return None
        shared = KnownBugs(known for known in self.known if known.entry.op == EVERY_OP)
        owner = shared.explaining(verdict)
        return owner if owner and is_preexisting(owner.run_pinned(0)) else None

    def add(
        self,
        candidate: Candidate,
        verdict: Verdict,
        rank: int | None = None,
        pinned_by: Known | None = None,
    ) -> None:
        if rank is not None:
            self.known.count_candidate(verdict, rank)
        if verdict.outcome.judged and verdict.case.has_siblings:
            self.grouper.trials.saw(verdict)
        if not verdict.failed:
            return
        failure, old = Failure(candidate, verdict, rank), is_preexisting(verdict)
        if owner := self._owner(verdict, pinned_by):
            owner.ranks.setdefault(verdict.outcome, []).append(rank)
            if pinned_by or verdict.outcome not in owner.examples:
                owner.examples[verdict.outcome] = verdict
        elif old:
            smallest, ranks = self._preexisting.get(verdict.signature, (failure, []))
            self._preexisting[verdict.signature] = (
                min(smallest, failure, key=lambda each: each.size),
                [*ranks, rank],
            )
        else:
            self._new.append(failure)

    def group(self, allowance: Allowance | None) -> None:
        """Drawn cases first, since only they can be shrunk; of those the smallest, for speed."""
        self._new.sort(key=lambda each: (each.candidate.choices is not None, -each.size))
        while self._new:
            self.grouper.add(self._new[-1], allowance)
            self._new.pop()
        self._new = self.grouper.settle(may_shrink=allowance is not None)
        if self._new:
            self.group(allowance)

    def findings(self) -> Iterator[tuple[Finding, Verdict, list[Features]]]:
        """Each with the verdict of its case, and for a new one all the cases that failed so."""
        for group in self.grouper.groups:
            shrunk, verdict = group.shrunk, group.shrunk.verdict
            status: Status = "preexisting" if group.flaky and group.flaky.preexisting else "new"
            finding = self._finding(verdict, status, group.ranks)
            finding.features = shrunk.evidence.smallest | true_relations(verdict.case)
            if group.flaky:
                finding.flaky, finding.repeats = True, group.flaky.repeats
            fitted = self.grouper.fitted(group)
            finding.trigger = fitted.trigger
            if verdict.culprit and not finding.trigger.condition:
                # Few cases compare with a reduced one, so its entry must not excuse the whole op.
                finding.trigger.requires = shared_attributes(group.all_failed())
            if shrunk.progress.seconds or shrunk.progress.finished:
                finding.shrinking = shrunk.progress
            elif not fitted.tested:
                finding.trigger.statement += _UNTESTED
            yield finding, verdict, [*map(features_of, group.all_failed())]
        for (_, verdict, _), ranks in self._preexisting.values():
            yield self._finding(verdict, "preexisting", ranks), verdict, []
        for known in self.known:
            for outcome, example in known.examples.items():
                status = "preexisting" if is_preexisting(example) else "known"
                finding = self._finding(example, status, known.ranks[outcome])
                known.entry.name(finding)
                yield finding, example, []

    def other_kinds(self) -> Iterator[str]:
        """Says why a known bug does not explain a new mismatch that its trigger covers."""
        entries = [known.entry for known in self.known if known.entry.source is Source.LISTED]
        for verdict in (group.shrunk.verdict for group in self.grouper.groups):
            for entry in entries if verdict.difference and not verdict.base else ():
                if entry.signature.outcome is verdict.outcome and entry.when(verdict.case):
                    yield (
                        f"{entry.path.name} covers a new finding's case, but shows another kind "
                        "of mismatch. If they are one bug, give it an entry with that case too."
                    )
                    break

    def _finding(self, verdict: Verdict, status: Status, ranks: list[int | None]) -> Finding:
        finding = make_finding(self._op, self._backend, verdict)
        finding.status = status
        finding.count = max(len(ranks), 1)
        finding.ranks = sorted(rank for rank in ranks if rank is not None)
        return finding
