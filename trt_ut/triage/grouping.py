"""Groups one op's failures on one backend into findings."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..authoring.strategies import Draw
from ..core import outcomes
from ..core.case import Case
from ..core.features import Features, mode, plain_features
from ..core.files import dump_case
from ..core.results import Finding, Trigger
from ..execute.classify import Verdict
from ..generate.candidates import Candidate
from .shrink import Shrinker, Shrunk
from .triggers import Evidence, infer, telling_keys

_MAX_EXPECTED_ELEMENTS = 4096  # a case file's expected outputs are for people to read


def make_finding(op: str, backend: str, verdict: Verdict) -> tuple[Finding, str]:
    """A finding, and the text of its case file."""
    case = verdict.case
    digest = hashlib.sha256(f"{backend}{case.fingerprint}".encode()).hexdigest()[:6]
    finding = Finding(
        op=op,
        outcome=verdict.outcome,
        id=f"{re.sub('[^a-z0-9_]', '_', op.lower())[:60]}-{digest}",
        backend=backend,
        summary=verdict.detail,
        stage=verdict.stage,
        log=verdict.log,
        precision=case.precision,
        mode=mode(case),
        feed=verdict.feed,
        difference=verdict.difference,
        signature=verdict.signature,
        features=plain_features(case),
    )
    size = sum(array.size for outputs in verdict.expected for array in outputs.values())
    noted = replace(case, note=f"{verdict.outcome}: {verdict.detail}")
    return finding, dump_case(noted, verdict.expected if size <= _MAX_EXPECTED_ELEMENTS else ())


@dataclass
class Group:
    """The failures that one bug explains."""

    shrunk: Shrunk
    members: list[Features] = field(default_factory=list)
    earlier: Trigger | None = None  # of the same bug, from an earlier scan


class Grouper:
    def __init__(
        self,
        build: Callable[[Draw], Case] | None,
        judge: Callable[[Case, float], Verdict],
        budget: float,
        deadline: float | None,
    ) -> None:
        self._build, self._run = build, judge
        self._budget, self._deadline = budget, deadline
        self._verdicts: dict[str, Verdict] = {}
        self._passed: list[Features] = []
        self.groups: list[Group] = []

    def saw_pass(self, case: Case) -> None:
        self._passed.append(plain_features(case))

    def add_earlier(self, verdict: Verdict, finding: Finding) -> None:
        """An earlier scan's finding that still fails. It is as small as it goes already."""
        shrunk = Shrunk(verdict, Evidence(finding.features))
        shrunk.progress = finding.shrinking or shrunk.progress
        self.groups.append(Group(shrunk, [finding.features], finding.trigger))

    def add(self, candidate: Candidate, verdict: Verdict, *, shrink: bool = True) -> None:
        """Count a failure under the bug that explains it, before or after shrinking it."""
        features = plain_features(verdict.case)
        group = self._explaining(verdict, features)
        if group is None:
            self._verdicts[verdict.case.fingerprint] = verdict
            group = self._place(candidate, verdict, features, self._budget * shrink)
        group.members.append(features)

    def _place(
        self, candidate: Candidate, verdict: Verdict, features: Features, budget: float
    ) -> Group:
        """Shrink a failure, and find or make the group of its smallest case.

        On its way down a case can meet another bug, one that only small shapes have. So where
        the smallest case's trigger does not cover the original, it is shrunk again while avoiding
        that trigger. It is a bug of its own if it then needs an attribute, input or dtype.
        """
        shrunk = self._shrink(candidate, verdict, budget, None)
        group = self._explaining(verdict, shrunk.evidence.smallest)
        if group is None:
            self.groups.append(group := Group(shrunk))
        trigger = self.trigger(group)
        if trigger.admits(features) or telling_keys(group.shrunk.evidence) & set(trigger.needs):
            return group
        other = Group(self._shrink(candidate, verdict, budget, trigger))
        if same := self._explaining(verdict, other.shrunk.evidence.smallest):
            return same
        if not telling_keys(other.shrunk.evidence) & set(self.trigger(other).passes_with):
            return group
        self.groups.append(other)
        return other

    def _shrink(
        self, candidate: Candidate, verdict: Verdict, budget: float, avoid: Trigger | None
    ) -> Shrunk:
        if self._deadline is not None:
            budget = min(budget, self._deadline - time.monotonic())
        shrinker = Shrinker(
            candidate, verdict, self._build, self._judge, avoid.admits if avoid else lambda _: False
        )
        return shrinker.run(budget, lambda found: self._explaining(verdict, found) is not None)

    def trigger(self, group: Group) -> Trigger:
        evidence = group.shrunk.evidence
        every = replace(evidence, failed=[*evidence.failed, *group.members])
        return group.earlier or infer(every, self._passed)

    def _explaining(self, verdict: Verdict, features: Features) -> Group | None:
        for group in self.groups:
            same_kind = group.shrunk.verdict.signature == verdict.signature
            if same_kind and self.trigger(group).admits(features):
                return group
        return None

    def _judge(self, case: Case, deadline: float, cached: bool) -> Verdict:
        if cached and case.fingerprint in self._verdicts:
            return replace(self._verdicts[case.fingerprint], cached=True)
        verdict = self._run(case, deadline)
        if cached:
            self._verdicts[case.fingerprint] = verdict
            if verdict.outcome == outcomes.PASS and len(case.feeds) > 2:  # not a cut of the feeds
                self.saw_pass(case)
        return verdict
