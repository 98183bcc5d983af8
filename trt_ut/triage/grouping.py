"""Groups one op's failures on one backend into findings."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from ..authoring.strategies import Draw
from ..bugs.fitting import fit, is_simple
from ..core.case import Case
from ..core.features import Features, features_of
from ..core.outcomes import Fault
from ..core.results import Shrinking
from ..core.trigger import Trigger
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from .shrink import KEPT_CASES, Allowance, Judge, Shrinker, Shrunk, Trials, Variants
from .standing import Standing
from .triggers import Evidence, decisive_features, infer, resembles_failures

# Of the failures that fail alike. A later one that no trigger covers joins the nearest finding.
_MAX_SHRUNK = 10


class Failure(NamedTuple):
    candidate: Candidate
    verdict: Verdict
    rank: int | None


@dataclass
class Group:
    """The failures that one bug explains."""

    shrunk: Shrunk
    failures: list[Case] = field(default_factory=list)
    ranks: list[int | None] = field(default_factory=list)
    latest: deque[Candidate] = field(default_factory=lambda: deque(maxlen=8))  # that were drawn
    earlier: Trigger | None = None  # of the same bug, from an earlier scan
    flaky: Standing | None = None  # of its first failure, if that comes and goes
    inferred: tuple[object, Trigger] | None = None  # with what it was inferred from

    def all_failed(self) -> list[Case]:
        """With the cases that failed while it was shrunk."""
        cases = (self.shrunk.verdict.case, *self.failures, *self.shrunk.neighbours)
        return list(dict.fromkeys(cases))


class Grouper:
    def __init__(
        self,
        build: Callable[[Draw], Case] | None,
        judge: Judge,
        repeat: Callable[[Verdict], Standing],
        variants: Variants | None = None,
    ) -> None:
        self._build, self._repeat = build, repeat
        self.trials = Trials(judge, variants=variants)
        self.groups: list[Group] = []
        self._shrunk = Counter[Fault]()

    def add_earlier(self, verdict: Verdict, trigger: Trigger) -> None:
        """An earlier scan's finding that still fails. It is as small as it goes already."""
        shrunk = Shrunk(verdict, Evidence(features_of(verdict.case)), Shrinking(finished=True))
        self.groups.append(Group(shrunk, ranks=[None], earlier=trigger))

    def add(self, failure: Failure, allowance: Allowance | None) -> None:
        """Count a failure under the bug that explains it. With no allowance, nothing is run."""
        candidate, verdict, rank = failure
        features = features_of(verdict.case)
        group = self._explaining(verdict, features)
        if group is None and self._shrunk[verdict.fault] >= _MAX_SHRUNK:
            alike = (g for g in self.groups if not g.flaky and _alike(g, verdict))
            group = max(
                alike,
                key=lambda g: len(features.items() & g.shrunk.evidence.smallest.items()),
                default=None,
            )
        if group is None and verdict.base:  # to count takes many runs, and the gate is red already
            group = self._flaky_like(verdict, preexisting=False)
        if group is None and allowance and (found := self._repeat(verdict)).flaky:
            group = self._flaky_like(verdict, preexisting=found.preexisting)
            if group is None:
                self.groups.append(group := Group(Shrunk(verdict, Evidence(features)), flaky=found))
        if group is None:
            self.trials.verdicts[verdict.case.fingerprint] = verdict
            self._shrunk[verdict.fault] += 1
            group = self._place(candidate, verdict, allowance or Allowance(0, 0))
        group.failures += [verdict.case] * (len(group.failures) < KEPT_CASES)
        group.ranks.append(rank)
        group.latest += [candidate] * (candidate.choices is not None)

    def _flaky_like(self, verdict: Verdict, *, preexisting: bool) -> Group | None:
        groups = (g for g in self.groups if g.flaky and g.flaky.preexisting == preexisting)
        return next((group for group in groups if _alike(group, verdict)), None)

    def _place(self, candidate: Candidate, verdict: Verdict, allowance: Allowance) -> Group:
        """Shrink a failure, and find or make the group of its smallest case.

        On its way down a case can meet another bug, one that only small shapes have. So where
        the smallest case's trigger does not cover the original, it is shrunk again while avoiding
        that trigger. It is a bug of its own if it then needs an attribute, input or dtype.
        """

        def shrink(avoid: Callable[[Features], bool]) -> Shrunk:
            shrinker = Shrinker(candidate, verdict, self._build, self.trials, avoid)
            return shrinker.run(allowance, lambda found: bool(self._explaining(verdict, found)))

        shrunk = shrink(lambda _: False)
        group = self._explaining(verdict, shrunk.evidence.smallest) or self._same_but_shapes(shrunk)
        if group is None:
            self.groups.append(group := Group(shrunk))
        trigger = self._evidence(group)
        covers = partial(resembles_failures, trigger)
        if self._has_decisive_need(group) or covers(features_of(verdict.case)):
            return group
        other = Group(shrink(covers))
        if same := self._explaining(verdict, other.shrunk.evidence.smallest):
            return same
        passes_with = self._evidence(other).passes_with or {}
        if not decisive_features(other.shrunk.evidence) & set(passes_with):
            return group
        self.groups.append(other)
        return other

    def _has_decisive_need(self, group: Group) -> bool:
        needs = self._evidence(group).needs or {}
        return bool(decisive_features(group.shrunk.evidence).intersection(needs))

    def _same_but_shapes(self, shrunk: Shrunk) -> Group | None:
        """Shapes that fail alike are many, and as a rule have one cause."""
        if self._has_decisive_need(Group(shrunk)):
            return None
        alike = (g for g in self.groups if not g.flaky and _alike(g, shrunk.verdict))
        group = next((g for g in alike if not self._has_decisive_need(g)), None)
        if group:
            group.shrunk.evidence.failed += [shrunk.evidence.smallest, *shrunk.evidence.failed]
            group.shrunk.neighbours += [shrunk.verdict.case, *shrunk.neighbours]
        return group

    def fitted(self, group: Group) -> Trigger:
        trigger = copy(self._evidence(group, final=True))
        fit(trigger, group.all_failed(), self.trials.passed, len(group.failures))
        return trigger

    def merged(self) -> list[Group]:
        """Groups that fail alike are one bug if a simple trigger covers both."""
        kept: list[Group] = []
        for group in self.groups:
            same = next((each for each in kept if self._is_one_bug(each, group)), None)
            if same is None:
                kept.append(group)
                continue
            same.failures += group.failures
            same.ranks += group.ranks
            same.shrunk.neighbours += [group.shrunk.verdict.case, *group.shrunk.neighbours]
        self.groups = kept
        return kept

    def _is_one_bug(self, a: Group, b: Group) -> bool:
        if a.flaky or b.flaky or not _alike(a, b.shrunk.verdict):
            return False
        return is_simple([*a.failures, *b.failures], self.trials.passed)

    def _evidence(self, group: Group, *, final: bool = False) -> Trigger:
        evidence = group.shrunk.evidence
        # Each further case of a bug adds less, so it is worked out anew as their number doubles.
        state = len(evidence.failed), len(self.trials.passed), _magnitude(len(group.failures))
        if not group.inferred or group.inferred[0] != state or final:
            every = replace(evidence, failed=[*evidence.failed, *map(features_of, group.failures)])
            passed = [*map(features_of, self.trials.passed)]
            group.inferred = state, group.earlier or infer(every, passed)
        return group.inferred[1]

    def _explaining(self, verdict: Verdict, features: Features) -> Group | None:
        alike = (group for group in self.groups if not group.flaky and _alike(group, verdict))
        return next((g for g in alike if resembles_failures(self._evidence(g), features)), None)


def _magnitude(count: int) -> int:
    return count if count < 16 else 16 + count.bit_length()


def _alike(group: Group, verdict: Verdict) -> bool:
    return group.shrunk.verdict.fault == verdict.fault
