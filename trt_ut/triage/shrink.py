"""Makes a failing case small, and then tries its neighbours to learn what the failure needs."""

from __future__ import annotations

import contextlib
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..authoring.strategies import Draw
from ..core.case import Case
from ..core.features import (
    ABSENT,
    MIX,
    MODE,
    PRECISION,
    USAGE,
    Aspect,
    Feature,
    Features,
    chosen,
    features_of,
    ops_of,
)
from ..core.outcomes import Outcome, Signature
from ..core.results import Shrinking
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from ..generate.choices import Choices, Tape, play, shrink
from ..workers.pool import HaltedError
from .triggers import Evidence, single_change

Judge = Callable[[Case, float], Verdict]  # the case, and the seconds that it may take
Variants = Callable[[Case], Iterable[Case]]

#: Of each way to end, a trigger is fitted to so many cases at most.
KEPT_CASES = 3000
_SHRINK_SHARE = 0.65  # of the budget; the neighbours get the rest
_PROBES_A_KEY = 2
_MAX_PROBES = 16


@dataclass
class Shrunk:
    verdict: Verdict  # of the smallest case that failed in the same way
    evidence: Evidence
    progress: Shrinking = field(default_factory=Shrinking)
    neighbours: list[Case] = field(default_factory=list)  # that fail in the same way


class Allowance(NamedTuple):
    """What shrinking one failure may take. Only the count gives the same result on any machine."""

    runs: int
    seconds: float


class _RunsSpentError(Exception):
    pass


class _TimeSpentError(Exception):
    pass


@dataclass
class Trials:
    """The cases of one op that have run, so that none runs twice."""

    judge: Judge
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by fingerprint
    passed: list[Case] = field(default_factory=list)
    failed: dict[Signature, list[Case]] = field(default_factory=dict)
    variants: Variants | None = None  # for cases that have no choices

    def saw(self, verdict: Verdict) -> None:
        """Keep a case that passed or failed, for the triggers to be fitted to."""
        kept = self.failed.setdefault(verdict.signature, []) if verdict.failed else self.passed
        if len(kept) < KEPT_CASES:
            kept.append(verdict.case)

    def failed_unlike(self, verdict: Verdict) -> list[Case]:
        others = (cases for each, cases in self.failed.items() if each != verdict.signature)
        return [case for cases in others for case in cases]


class Shrinker:
    def __init__(
        self,
        candidate: Candidate,
        verdict: Verdict,
        build: Callable[[Draw], Case] | None,
        trials: Trials,
        avoid: Callable[[Case], bool],
    ) -> None:
        """`avoid` tells the cases that another bug explains, which are no evidence of this one."""
        self._avoid = avoid
        self._choices, self._build, self._trials = candidate.choices, build, trials
        self._fault, self._original = verdict.signature, verdict.case
        self._result = Shrunk(verdict, Evidence(features_of(verdict.case)))
        self._plainest: Features = {}
        self._culprit = verdict.culprit
        self._size = _size(verdict.case, candidate.choices or ())
        self._deadline, self._runs = 0.0, 0

    def run(self, allowance: Allowance, already_explained: Callable[[Features], bool]) -> Shrunk:
        """Neighbours are tried for a new bug only."""
        start, result = time.monotonic(), self._result
        self._runs, budget = allowance
        if budget <= 0:
            return result
        self._deadline = start + budget * _SHRINK_SHARE
        with self._until_out_of_time():
            result.progress.finished = True
            if self._build and self._choices is not None:
                self._shrink(self._build)
        self._deadline = start + budget
        smallest, plainest = result.evidence.smallest, self._plainest
        result.evidence.unusual = {
            key
            for key in chosen({**smallest, **plainest})
            if plainest and smallest.get(key) != plainest.get(key)
        }
        if not already_explained(result.evidence.smallest):
            with self._until_out_of_time():
                self._cut_feeds()
                if self._build and self._choices is not None:
                    tapes = _one_step_from(self._build, self._choices)
                    self._probe(case for _, case in play(self._build, tapes))
                elif self._trials.variants and self._culprit:
                    self._probe_variants(self._trials.variants)
        result.verdict.culprit = self._culprit
        result.progress.seconds = round(time.monotonic() - start, 2)
        return result

    @contextlib.contextmanager
    def _until_out_of_time(self) -> Iterator[None]:
        try:
            yield
        except (_TimeSpentError, HaltedError):
            self._result.progress.finished = False

    def _judge(self, case: Case) -> Verdict:
        trials, left = self._trials, self._deadline - time.monotonic()
        if left <= 0:
            raise _TimeSpentError
        if case.fingerprint not in trials.verdicts:
            verdict = trials.judge(case, left)
            if verdict.outcome is Outcome.TIMEOUT and time.monotonic() >= self._deadline:
                raise _TimeSpentError
            self._result.progress.runs += 1
            trials.verdicts[case.fingerprint] = verdict
            if verdict.outcome.judged and len(case.feeds) > 2:  # not a cut of the feeds
                trials.saw(verdict)
        return trials.verdicts[case.fingerprint]

    def _fails(self, case: Case) -> Verdict | None:
        verdict = self._judge(case)
        return verdict if verdict.failed and verdict.signature == self._fault else None

    def _shrink(self, build: Callable[[Draw], Case]) -> None:
        # What is at its plainest must stay so, or the case could drift to another bug.
        plainest = next((features_of(case) for _, case in play(build, [Tape()])), {})
        start, self._plainest = self._result.evidence.smallest, plainest
        held = {
            key: start.get(key)
            for key in chosen({**plainest, **start})
            if start.get(key) == plainest.get(key) and not (key.of_shape or key.open_ended)
        }

        def fails(case: Case, choices: Choices) -> bool:
            features = features_of(case)
            if any(features.get(key) != value for key, value in held.items()):
                return False
            if self._avoid(case):
                return False
            if self._result.progress.runs >= self._runs:
                raise _RunsSpentError
            verdict = self._fails(case)
            if verdict and _size(case, choices) < self._size:
                self._size, self._choices = _size(case, choices), choices
                self._result.verdict, self._result.evidence.smallest = verdict, features
            return verdict is not None

        with contextlib.suppress(_RunsSpentError):
            for settings in ((), (PRECISION, MODE, MIX, USAGE)):
                if any(fails(*guess) for guess in self._guess(build, settings)):
                    break
            shrink(build, self._choices or (), fails)

    def _guess(
        self, build: Callable[[Draw], Case], settings: tuple[Feature, ...]
    ) -> Iterator[tuple[Case, Choices]]:
        """The smallest cases that resemble the failing one, found without running anything.

        If one fails too, that run has done the work of dozens, each of which might crash.
        """
        start = self._result.evidence.smallest
        keys = [k for k in start if k.aspect in (Aspect.ITSELF, Aspect.DTYPE) or k in settings]
        if PRECISION not in settings:
            keys = [key for key in keys if start[key] != "float16"]
        first = next(iter(self._original.feeds[0]))
        several = math.prod(self._original.ranges[first].max) > 1  # a size of 1 hides most faults
        found: list[tuple[Case, Choices]] = []

        def resembles(case: Case) -> bool:
            features = features_of(case)
            if not all(features.get(key, ABSENT).resembles(start[key]) for key in keys):
                return False
            if self._avoid(case):
                return False
            single = first in case.feeds[0] and case.feeds[0][first].size < 2
            return not (several and single)

        def keep(case: Case, choices: Choices) -> bool:
            if time.monotonic() >= self._deadline:
                raise _TimeSpentError
            if alike_enough := resembles(case):
                found.append((case, choices))
            return alike_enough

        shrink(build, self._choices or (), keep)
        best = min(found, key=lambda pair: _size(*pair), default=None)
        if best is None or best[0].fingerprint == self._original.fingerprint:
            return
        yield best
        # After it, the same case with one size or axis changed, in case a size of 1 hid the fault.
        larger = [
            (case, tuple(tape.played))
            for tape, case in play(build, _one_step_from(build, best[1]))
            if _ones(case) < _ones(best[0]) and resembles(case)
        ]
        yield from sorted(larger, key=lambda pair: _size(*pair))[:1]

    def _cut_feeds(self) -> None:
        """Keep the failing feed alone, or with the one before it if the failure needs that."""
        verdict = self._result.verdict
        feeds, index = verdict.case.feeds, verdict.feed
        for kept in dict.fromkeys([(index,), (0, index), (max(index - 1, 0), index)]):
            kept = tuple(dict.fromkeys(kept))
            if len(kept) >= len(feeds):
                return
            fewer = replace(verdict.case, feeds=[feeds[position] for position in kept])
            if smaller := self._fails(fewer):
                self._result.verdict = smaller
                return

    def _probe_variants(self, variants: Variants) -> None:
        """They are of the case with its feeds cut. What a reduced case still shares, it needs."""
        evidence, case = self._result.evidence, self._result.verdict.case
        evidence.smallest, others = features_of(case), list(variants(case))
        self._probe(others)
        evidence.probed = True
        evidence.unusual = {key for key in evidence.smallest if key.of_wiring}
        for other in others:
            verdict = self._trials.verdicts.get(other.fingerprint)
            if verdict and (verdict.outcome is Outcome.PASS or (verdict.excused and other.passes)):
                self._trials.saw(verdict)

    def _probe(self, cases: Iterable[Case]) -> None:
        result = self._result
        neighbours: dict[tuple[Feature, str | None], tuple[Case, Features]] = {}
        for case in cases:
            features = features_of(case)
            if key := single_change(result.evidence.smallest, features):
                neighbours.setdefault((key, features.get(key)), (case, features))
        # Each key gets one try before any gets two; attributes and dtypes come before shapes.
        turn: Counter[Feature] = Counter()
        queue = []
        own = result.verdict.case
        attrs = {Feature.of(p + name) for p, i in ops_of(own).items() for name in own.ops[i].attrs}
        for (key, _), neighbour in neighbours.items():
            turn[key] += 1
            if turn[key] <= _PROBES_A_KEY + (key.aspect is Aspect.DTYPE):
                minor = key not in attrs and key.aspect is not Aspect.DTYPE
                queue.append(((turn[key], minor), neighbour))
        queue.sort(key=lambda entry: entry[0])
        crash = result.verdict.outcome is Outcome.CRASH  # a neighbour that fails may cost a worker
        for _, (case, features) in queue[: _MAX_PROBES // (1 + crash)]:
            if verdict := self._fails(case):
                result.evidence.failed.append(features_of(verdict.case) | features)
                result.neighbours.append(verdict.case)
            elif self._judge(case).failed:
                result.evidence.failed_otherwise.append(features)
            result.evidence.probed = True


def _one_step_from(build: Callable[[Draw], Case], choices: Choices) -> list[Tape]:
    return [
        Tape((*choices[:position], other, *choices[position + 1 :]))
        for tape, _ in play(build, [Tape(choices)])
        for position, options in enumerate(tape.options[: len(choices)])
        for other in options[:16]
        if other != choices[position]
    ]


def _ones(case: Case) -> int:
    return sum(array.shape.count(1) for array in case.feeds[0].values())


def _size(case: Case, choices: Choices) -> tuple[object, ...]:
    """The order of simplicity of the choices, but with small tensors first."""
    shapes = [span.max for span in case.ranges.values()] + [a.shape for a in case.weights.values()]
    elements = max([8, *map(math.prod, shapes)])
    return (elements, len(choices), [abs(c) if isinstance(c, int | float) else 0 for c in choices])
