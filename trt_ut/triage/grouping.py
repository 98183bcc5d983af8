"""Groups one op's failures on one backend into findings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..authoring.strategies import Draw
from ..core.case import Case
from ..core.features import Features, features_of
from ..core.results import Finding, Trigger
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from .identity import Bug
from .shrink import Judge, Shrinker, Shrunk, Trials
from .triggers import Evidence, decisive_features, infer


@dataclass
class Group:
    """The failures that one bug explains."""

    shrunk: Shrunk
    failures: list[Features] = field(default_factory=list)
    earlier: Trigger | None = None  # of the same bug, from an earlier scan
    flaky: bool = False


class Grouper:
    def __init__(
        self, build: Callable[[Draw], Case] | None, judge: Judge, recurs: Callable[[Verdict], bool]
    ) -> None:
        self._build, self._recurs = build, recurs
        self.trials = Trials(judge)
        self.groups: list[Group] = []

    def add_earlier(self, verdict: Verdict, finding: Finding) -> None:
        """An earlier scan's finding that still fails. It is as small as it goes already."""
        shrunk = Shrunk(verdict, Evidence(finding.features))
        shrunk.progress = finding.shrinking or shrunk.progress
        self.groups.append(Group(shrunk, [finding.features], finding.trigger))

    def add(self, candidate: Candidate, verdict: Verdict, seconds: float | None) -> None:
        """Count a failure under the bug that explains it. With no `seconds`, nothing is run."""
        features = features_of(verdict.case)
        group = self._explaining(verdict, features)
        if group is None and seconds is not None and not self._recurs(verdict):
            group = self._explaining(verdict, features, flaky=True)
            if group is None:
                self.groups.append(group := Group(Shrunk(verdict, Evidence(features)), flaky=True))
        if group is None:
            self.trials.verdicts[verdict.case.fingerprint] = verdict
            group = self._place(candidate, verdict, seconds or 0)
        group.failures.append(features)

    def _place(self, candidate: Candidate, verdict: Verdict, seconds: float) -> Group:
        """Shrink a failure, and find or make the group of its smallest case.

        On its way down a case can meet another bug, one that only small shapes have. So where
        the smallest case's trigger does not cover the original, it is shrunk again while avoiding
        that trigger. It is a bug of its own if it then needs an attribute, input or dtype.
        """

        def shrink(avoid: Callable[[Features], bool]) -> Shrunk:
            shrinker = Shrinker(candidate, verdict, self._build, self.trials, avoid)
            return shrinker.run(seconds, lambda found: bool(self._explaining(verdict, found)))

        shrunk = shrink(lambda _: False)
        group = self._explaining(verdict, shrunk.evidence.smallest)
        if group is None:
            self.groups.append(group := Group(shrunk))
        trigger = self.trigger(group)
        if trigger(verdict.case) or decisive_features(group.shrunk.evidence) & set(trigger.needs):
            return group
        other = Group(shrink(trigger))
        if same := self._explaining(verdict, other.shrunk.evidence.smallest):
            return same
        if not decisive_features(other.shrunk.evidence) & set(self.trigger(other).passes_with):
            return group
        self.groups.append(other)
        return other

    def trigger(self, group: Group) -> Trigger:
        evidence = group.shrunk.evidence
        every = replace(evidence, failed=[*evidence.failed, *group.failures])
        return group.earlier or infer(every, self.trials.passed)

    def _explaining(
        self, verdict: Verdict, features: Features, flaky: bool = False
    ) -> Group | None:
        for group in self.groups:
            bug = Bug(group.shrunk.verdict.fault, self.trigger(group))
            if group.flaky == flaky and bug.explains(verdict.fault, features):
                return group
        return None
