"""One target's cases judged by their networks, and the choice of those that get an engine."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..backends.paddle.reference import Prepared
from ..core.case import Case
from ..core.features import EXTENT, MIX, features_of
from ..core.options import Options
from ..core.outcomes import Outcome
from ..core.verdict import Verdict
from ..generate.candidates import Candidate, Candidates
from ..triage.locating import network_diff
from .backend_scan import BackendScan
from .budget import Budget
from .events import Finished, Judged
from .judge import Judge

Ranked = tuple[int | None, Candidate]

_BATCH = 100  # candidates. What one batch shows steers the next, however many run at once.
_PARENTS = 8  # of one batch's variants
_KEPT = 300  # cases that wait for an engine, and failures that wait to be grouped
_MAX_DEATHS = 5  # each costs a worker's start


class Screen(BackendScan):
    def __init__(self, judge: Judge, candidates: Candidates, budget: Budget, options: Options):
        super().__init__(judge, candidates, budget.screening(), options)
        self._candidates, self._allowance = candidates, budget.shrinking
        # A path is the branches that a case takes, with the kind of network that it makes.
        self._paths = Counter[int]()
        self._latest: dict[int, Candidate] = {}  # by path
        self._passing: dict[frozenset[str], Ranked] = {}  # the first of each sort
        self._unevaluated: dict[frozenset[str], Ranked] = {}
        self._failing: dict[int, Candidate] = {}
        self._smallest_change: tuple[tuple[int, ...], Verdict] | None = None
        self._taken: set[int] = set()
        self._deaths = 0

    def batches(self) -> Iterator[list[Ranked]]:
        """Up to half of each are variants of the candidates that took the rarest paths."""
        start, stop = self._budget.start, self._budget.stop
        fresh = enumerate(self._candidates.between(start, stop), start)
        taken = ((rank, each) for rank, each in fresh if self._takes(each.case))
        while self.spent.wants_more:
            size = min(_BATCH, self.spent.examples_left)
            usual = self._paths.total() / max(len(self._paths), 1)
            rare = sorted(
                (p for p in self._latest if self._paths[p] < usual), key=self._paths.__getitem__
            )
            parents = [self._latest[path] for path in rare[:_PARENTS]]
            varied = self._candidates.variants(parents, size // 2, len(self._taken))
            batch: list[Ranked] = [(None, each) for each in varied if self._takes(each.case)]
            batch += itertools.islice(taken, size - len(batch))
            if not batch:
                return
            yield batch
            if self._deaths >= _MAX_DEATHS:
                self.warnings.append(f"screening stopped early, as {self._deaths} workers had died")
                return
            if self.triage.waiting >= _KEPT:
                self.group(self._allowance)

    def _takes(self, case: Case) -> bool:
        key = int(case.fingerprint[:15], 16)
        is_new = key not in self._taken
        self._taken.add(key)
        return is_new and self.would_build(case)

    def offer(
        self, rank: int | None, candidate: Candidate, prepared: Prepared, verdict: Verdict | None
    ) -> Iterator[Judged]:
        for event in super().offer(rank, candidate, prepared, verdict):
            self._note((rank, candidate), event.verdict)
            yield event

    def _note(self, ranked: Ranked, verdict: Verdict) -> None:
        (rank, candidate), conversion = ranked, verdict.conversion
        self._deaths += verdict.outcome in (Outcome.CRASH, Outcome.TIMEOUT)
        if candidate.choices and verdict.outcome.judged:
            path = hash((*conversion.reached.items(), conversion.traits, verdict.changed))
            self._paths[path] += 1
            if path in self._latest or len(self._latest) < _KEPT:
                self._latest[path] = candidate
        if verdict.changed:
            size = _size_of_change(verdict)
            if not self._smallest_change or size < self._smallest_change[0]:
                self._smallest_change = size, verdict
        if not self.needs_engine(verdict):
            return
        if verdict.failed and rank is not None and len(self._failing) < _KEPT:
            self._failing[rank] = candidate
        waiting = {Outcome.PASS: self._passing, Outcome.BLOCKED: self._unevaluated}
        if (kept := waiting.get(verdict.outcome)) is not None and len(kept) < _KEPT:
            kept.setdefault(conversion.traits | _sort_of(verdict.case), ranked)

    def needs_engine(self, verdict: Verdict) -> bool:
        """Not if the base would build the very same."""
        return verdict.changed or not self.judge.executor.only_converters_differ

    def failing(self, ranks: list[int]) -> list[Ranked]:
        return [(rank, self._failing[rank]) for rank in ranks if rank in self._failing]

    def for_engines(self) -> Iterator[Ranked]:
        """By turns a passing network and one that could not be evaluated, the most unlike first."""
        pairs = itertools.zip_longest(_unlike(self._passing), _unlike(self._unevaluated))
        return filter(None, itertools.chain.from_iterable(pairs))

    def finish(self, drawn: Sequence[Case], seconds: float, cut_short: bool) -> Finished:
        diff = network_diff(self._smallest_change[1]) if self._smallest_change else ""
        return replace(super().finish(drawn, seconds, cut_short), network_diff=diff)


def _sort_of(case: Case) -> frozenset[str]:
    """What makes TensorRT choose other kernels for the same layers."""
    features, shapes = features_of(case), case.input_shapes.values()
    forms = (f"rank {len(shape)}, {shape.count(-1) and 'dynamic'}" for shape in shapes)
    return frozenset([case.precision, features[EXTENT], features[MIX], *forms])


def _unlike(kept: dict[frozenset[str], Ranked]) -> Iterator[Ranked]:
    """Each has the most that those before it have least."""
    left, built = dict(kept), Counter[str]()
    while left:
        best = max(left, key=lambda sort: sum(sorted(0.25 ** built[each] for each in sort)))
        built.update(best)
        yield left.pop(best)


def _size_of_change(verdict: Verdict) -> tuple[int, ...]:
    networks = [each.conversion.network for each in (verdict, verdict.base) if each]
    layers = sum(len(network.layers) for network in networks if network)
    return networks.count(None), layers, sum(a.size for a in verdict.case.feeds[0].values())
