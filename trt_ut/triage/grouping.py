"""Groups one op's failures on one backend into findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from ..authoring.strategies import Draw
from ..bugs.examples import Examples
from ..bugs.fitting import Fitted, fit
from ..core.case import Case
from ..core.features import Features, features_of
from ..core.outcomes import Signature
from ..core.results import Shrinking
from ..core.trigger import Trigger
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from .shrink import KEPT_CASES, Allowance, Judge, Shrinker, Shrunk, Trials, Variants
from .standing import Standing
from .triggers import Evidence, decisive_features, infer, resembles_failures

# Of the failures that fail alike. A later one that no trigger covers joins the nearest finding.
_MAX_SHRUNK = 10
_MOSTLY = 0.8


class Failure(NamedTuple):
    candidate: Candidate
    verdict: Verdict
    rank: int | None

    @property
    def size(self) -> int:
        return sum(array.size for array in self.verdict.case.feeds[0].values())


@dataclass(eq=False)
class Group:
    """The failures that one bug explains."""

    shrunk: Shrunk
    failures: list[Failure] = field(default_factory=list)
    further: list[int | None] = field(default_factory=list)  # the ranks of those that are not kept
    earlier: Trigger | None = None  # of the same bug, from an earlier scan
    flaky: Standing | None = None  # of its first failure, if that comes and goes
    inferred: tuple[object, Trigger] | None = None  # with what it was inferred from
    fitted: tuple[object, Fitted] | None = None  # likewise

    @property
    def ranks(self) -> list[int | None]:
        return [*(failure.rank for failure in self.failures), *self.further]

    @property
    def drawn(self) -> int:
        """What its failures are worth as evidence. A variant is half a copy of another case."""
        candidates = (failure.candidate for failure in self.failures)
        variants = sum(each.choices is not None and each.place is None for each in candidates)
        return len(self.ranks) - variants // 2

    def all_failed(self) -> list[Case]:
        """With the cases that failed while it was shrunk."""
        drawn = (failure.verdict.case for failure in self.failures)
        return list(dict.fromkeys([self.shrunk.verdict.case, *drawn, *self.shrunk.neighbours]))

    def surely_covers(self, case: Case) -> bool:
        """Whether it has a trigger that has held, and that covers the case."""
        return bool(self.fitted and self.fitted[1].holds and self.fitted[1].trigger(case))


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
        self._shrunk = Counter[Signature]()
        self._examples = Examples()

    def add_earlier(self, verdict: Verdict, trigger: Trigger) -> None:
        """An earlier scan's finding that still fails. It is as small as it goes already."""
        shrunk = Shrunk(verdict, Evidence(features_of(verdict.case)), Shrinking(finished=True))
        self.groups.append(Group(shrunk, further=[None], earlier=trigger))

    def add(self, failure: Failure, allowance: Allowance | None) -> None:
        """Count a failure under the bug that explains it. With no allowance, nothing is run."""
        candidate, verdict, rank = failure
        features, alike = features_of(verdict.case), self._alike(verdict)
        group = next((each for each in alike if each.surely_covers(verdict.case)), None)
        group = group or self._resembled(verdict, features)
        if group is None and self._shrunk[verdict.signature] >= _MAX_SHRUNK:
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
            self._shrunk[verdict.signature] += 1
            group = self._place(candidate, verdict, allowance or Allowance(0, 0))
        if len(group.failures) < KEPT_CASES:
            group.failures.append(failure)
        else:
            group.further.append(rank)

    def _alike(self, verdict: Verdict) -> list[Group]:
        return [
            g
            for g in self.groups
            if not g.flaky and g.shrunk.verdict.signature == verdict.signature
        ]

    def _flaky_like(self, verdict: Verdict, *, preexisting: bool) -> Group | None:
        groups = (g for g in self.groups if g.flaky and g.flaky.preexisting == preexisting)
        return next((g for g in groups if g.shrunk.verdict.signature == verdict.signature), None)

    def _resembled(self, verdict: Verdict, features: Features) -> Group | None:
        """The one whose smallest case needs only what these features have too."""
        alike = self._alike(verdict)
        return next((g for g in alike if resembles_failures(self._evidence(g), features)), None)

    def _place(self, candidate: Candidate, verdict: Verdict, allowance: Allowance) -> Group:
        """Shrink a failure, and find or make the group of its smallest case.

        On its way down a case can meet another bug, one that only small shapes have. So where
        the smallest case's trigger does not cover the original, it is shrunk again while avoiding
        that trigger. It is a bug of its own if it then needs an attribute, input or dtype.
        """
        others = self._alike(verdict)

        def shrink(resembles: Callable[[Features], bool]) -> Shrunk:
            def avoid(case: Case) -> bool:
                return resembles(features_of(case)) or any(g.surely_covers(case) for g in others)

            shrinker = Shrinker(candidate, verdict, self._build, self.trials, avoid)
            return shrinker.run(allowance, lambda found: bool(self._resembled(verdict, found)))

        shrunk = shrink(lambda _: False)
        group = self._resembled(verdict, shrunk.evidence.smallest) or self._same_but_shapes(shrunk)
        if group is None:
            self.groups.append(group := Group(shrunk))
        covers = partial(resembles_failures, self._evidence(group))
        if self._has_decisive_need(group) or covers(features_of(verdict.case)):
            return group
        other = Group(shrink(covers))
        if same := self._resembled(verdict, other.shrunk.evidence.smallest):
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
        alike = self._alike(shrunk.verdict)
        if group := next((each for each in alike if not self._has_decisive_need(each)), None):
            group.shrunk.evidence.failed += [shrunk.evidence.smallest, *shrunk.evidence.failed]
            group.shrunk.neighbours += [shrunk.verdict.case, *shrunk.neighbours]
        return group

    def _evidence(self, group: Group) -> Trigger:
        evidence = group.shrunk.evidence
        # Each further case of a bug adds less, so it is worked out anew as their number doubles.
        count = len(group.failures)
        magnitude = count if count < 16 else 16 + count.bit_length()
        state = len(evidence.failed), len(self.trials.passed), magnitude
        if not group.inferred or group.inferred[0] != state:
            failed = [*evidence.failed, *(features_of(f.verdict.case) for f in group.failures)]
            passed = [*map(features_of, self.trials.passed)]
            group.inferred = state, group.earlier or infer(replace(evidence, failed=failed), passed)
        return group.inferred[1]

    def fitted(self, group: Group) -> Fitted:
        failed, passed = group.all_failed(), self.trials.passed
        others = self.trials.failed_unlike(group.shrunk.verdict)
        state = len(failed), len(passed), len(others)
        if not group.fitted or group.fitted[0] != state:
            trigger = copy(self._evidence(group))
            group.fitted = state, fit(trigger, failed, passed, group.drawn, others, self._examples)
        return group.fitted[1]

    def settle(self, *, may_shrink: bool) -> list[Failure]:
        """Let the triggers have the last word on which failures are one bug.

        From the best trigger down, each that holds takes the failures that it covers. What is left
        of another group joins it if that trigger covers most of it, or a plain one fits both.
        Returns the failures that must be added anew, as their smallest case showed another bug.
        """
        steady = [group for group in self.groups if not group.flaky]
        settled, homeless = list[Group](), list[Failure]()
        for group in sorted(steady, key=lambda each: self.fitted(each).order):
            of_its_signature = self._alike(group.shrunk.verdict)
            alike = [each for each in settled if each in of_its_signature]
            cases = group.all_failed()
            partner = max(
                alike, key=lambda g: sum(map(self.fitted(g).trigger, cases)), default=None
            )
            for other in alike:
                _give(group, other)
            if partner and self._is_one_bug(partner, group):
                self.groups.remove(group)
                partner.failures += group.failures
                partner.further += group.further
                partner.shrunk.neighbours += [group.shrunk.verdict.case, *group.shrunk.neighbours]
            elif may_shrink and self._shows_another_bug(group, alike):
                self.groups.remove(group)
                homeless += group.failures
            else:
                settled.append(group)
        return homeless

    def _shows_another_bug(self, group: Group, others: list[Group]) -> bool:
        verdict = group.shrunk.verdict
        can_be_redone = not group.further and self._shrunk[verdict.signature] < _MAX_SHRUNK
        return can_be_redone and any(each.surely_covers(verdict.case) for each in others)

    def _is_one_bug(self, better: Group, rest: Group) -> bool:
        one, other, cases = self.fitted(better), self.fitted(rest), rest.all_failed()
        if one.tested and sum(map(one.trigger, cases)) >= _MOSTLY * len(cases):
            return True
        failed, drawn = better.all_failed() + cases, better.drawn + rest.drawn
        both = fit(Trigger(), failed, self.trials.passed, drawn, examples=self._examples)
        as_true = both.holds or (both.tested and both.passed <= one.passed + other.passed)
        if other.holds:
            return as_true and bool(both.trigger.requires) and not both.exceptions
        return as_true and both.exceptions <= max(1, one.exceptions, other.exceptions)


def _give(group: Group, other: Group) -> None:
    """Hand over the failures that the other's trigger surely covers."""
    failures, group.failures = group.failures, []
    for failure in failures:
        owner = other if other.surely_covers(failure.verdict.case) else group
        owner.failures.append(failure)
    group.shrunk.neighbours = [c for c in group.shrunk.neighbours if not other.surely_covers(c)]
