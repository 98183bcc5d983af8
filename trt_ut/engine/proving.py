"""A trigger is a claim. Where verdicts are cheap, it is tried on further cases until it holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..core.outcomes import Outcome
from ..generate.candidates import Candidate, Candidates
from ..triage.grouping import Group
from .backend_scan import BackendScan
from .budget import Budget
from .events import Judged

_BATCHES = 8
_SURVEYED = 4  # batches that a scan with no listed bugs gives even an op with no finding
_FIRST_POOL = 1000  # far past those that a scan reaches
_OF_A_POOL, _OF_A_KIND = 60, 8  # fresh cases in a batch
_VARIED, _VARIANTS = 4, 40  # findings in a batch, and cases for each
_CHANGES = 8  # at most. With fewer, a trigger would state what variants have from their parent.
_ENOUGH = 100  # failures of one bug
_DEATHS = (Outcome.CRASH, Outcome.TIMEOUT)
_MAX_DEATHS = 10  # each costs a worker's start


def prove_triggers(scan: BackendScan, candidates: Candidates, budget: Budget) -> Iterator[Judged]:
    """The cases count like any other, so each refines a trigger or is a finding of its own."""
    grouper, seen, deaths = scan.triage.grouper, set[str](), 0
    # The signatures of the failures that the last cases brought, and no trigger foretold.
    refuted = {group.shrunk.verdict.signature for group in grouper.groups if not group.flaky}
    for number in range(_BATCHES):
        groups = [group for group in grouper.groups if not group.flaky]
        claims = [(each.shrunk.verdict.signature, grouper.fitted(each).trigger) for each in groups]
        doubted = [
            group
            for group in groups
            if group.shrunk.verdict.signature in refuted or len(group.failures) < _ENOUGH
        ]
        if deaths >= _MAX_DEATHS:
            doubted = [group for group in doubted if group.shrunk.verdict.outcome not in _DEATHS]
        if not doubted and not (budget.surveys and number < _SURVEYED):
            return
        refuted, seen_before = set(), len(seen)
        for candidate in _batch(candidates, doubted, number):
            case = candidate.case
            if case.fingerprint in seen or not scan.would_build(case):
                continue
            expected = [signature for signature, trigger in claims if trigger(case)]
            if deaths >= _MAX_DEATHS and any(each.outcome in _DEATHS for each in expected):
                continue
            seen.add(case.fingerprint)
            prepared = scan.judge.executor.prepare(case, magnitudes=not scan.judge.screen)
            for event in scan.offer(None, candidate, prepared, None):
                yield event
                verdict = event.verdict
                deaths += verdict.outcome in _DEATHS
                if scan.triage.is_new(verdict) and verdict.signature not in expected:
                    refuted.add(verdict.signature)
            if deaths >= 2 * _MAX_DEATHS:
                break
        scan.group(budget.shrinking)
        if deaths >= 2 * _MAX_DEATHS or len(seen) == seen_before:
            return


def _batch(candidates: Candidates, doubted: Sequence[Group], number: int) -> list[Candidate]:
    """Cases such as other seeds bring, and variants of the latest failures of the rarest bugs."""
    batch = candidates.of_another_scan(_FIRST_POOL + number, _OF_A_POOL, _OF_A_KIND)
    for group in sorted(doubted, key=lambda each: len(each.failures))[:_VARIED]:
        latest = group.failures[-_VARIANTS // 2 :]
        parents = [failure.candidate for failure in latest if failure.candidate.choices]
        seed = -len(batch) * _BATCHES - number  # of this group and batch alone; a screen's are >= 0
        batch += candidates.variants(parents, _VARIANTS, seed, _CHANGES)
    return batch
