"""A trigger is a claim. Where verdicts are cheap, it is tried on fresh cases until it holds."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ..core.outcomes import Outcome
from ..generate.candidates import Candidates
from ..triage.shrink import Allowance
from .backend_scan import BackendScan
from .events import Judged

_BATCHES, _BATCH = 5, 200  # half of a batch are variants of failures, and so mostly inside
_FIRST_POOL = 1000  # far past those that a scan reaches
_ENOUGH = 150  # failures of one bug
_MAX_DEATHS = 10  # each costs a worker's start
_MAY_PASS = 0.05  # of the cases that the triggers cover


def prove_triggers(
    scan: BackendScan, candidates: Candidates, allowance: Allowance
) -> Iterator[Judged]:
    """The cases count like any other, so each refines a trigger or is a finding of its own."""
    grouper, seen, deaths = scan.triage.grouper, set[str](), 0
    drawn = itertools.chain.from_iterable(
        map(candidates.unranked, range(_FIRST_POOL, _FIRST_POOL + _BATCHES))
    )
    for number in range(_BATCHES):
        groups = [group for group in grouper.groups if not group.flaky]
        if all(len(group.failures) >= _ENOUGH for group in groups):
            return
        claims = [
            (group.shrunk.verdict.signature, grouper.fitted(group).trigger) for group in groups
        ]
        rarest = sorted(groups, key=lambda group: len(group.failures))[:3]
        parents = [f.candidate for g in rarest for f in g.failures[-8:] if f.candidate.choices]
        batch = candidates.variants(parents, _BATCH // 2, -1 - number)
        outside, inside, passes = 0, 0, 0
        for candidate in (*batch, *itertools.islice(drawn, _BATCH - len(batch))):
            case = candidate.case
            if case.fingerprint in seen or not scan.would_build(case):
                continue
            seen.add(case.fingerprint)
            prepared = scan.judge.executor.prepare(case, magnitudes=not scan.judge.screen)
            for event in scan.offer(None, candidate, prepared, None):
                yield event
                verdict = event.verdict
                expected = [own for own, trigger in claims if trigger(case)]
                outside += scan.triage.is_new(verdict) and verdict.signature not in expected
                inside += bool(expected) and verdict.outcome.judged
                passes += bool(expected) and verdict.outcome is Outcome.PASS
                deaths += verdict.outcome in (Outcome.CRASH, Outcome.TIMEOUT)
            if deaths >= _MAX_DEATHS:
                break
        scan.group(allowance)
        if deaths >= _MAX_DEATHS or (not outside and passes <= _MAY_PASS * inside):
            return
