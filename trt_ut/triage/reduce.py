"""Cuts any failing case down: ops, outputs and passes go, until none can."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from ..core.case import Case
from ..core.graph import cut, edge_of, needed_from_others, without_constants
from ..core.outcomes import Outcome
from ..core.program import Place
from ..core.results import Culprit
from ..core.verdict import Verdict
from ..core.wiring import Tensor, Trace
from ..workers.pool import HaltedError
from .standing import is_preexisting
from .surroundings import surroundings

Tracer = Callable[[Case, Collection[Tensor]], Trace | None]
T = TypeVar("T")
_TRACED_AT_ONCE = 16  # ops


class _Part(NamedTuple):
    """Of the original case."""

    ops: tuple[int, ...]
    outputs: tuple[Tensor, ...]
    passes: tuple[str, ...] | None
    pattern: str
    feed: int | None = None  # the only one


@dataclass
class Reduced:
    verdict: Verdict  # of the smallest case
    culprit: Culprit
    ops: Sequence[int]  # their indices in the original
    full_size: Verdict  # of those ops with their own sizes and weights


class _RunsSpentError(Exception):
    pass


class Reducer:
    def __init__(
        self,
        verdict: Verdict,
        judge: Callable[[Case], Verdict],
        tracer: Tracer,
        passes: Sequence[str],
        runs: float,
    ) -> None:
        """`passes` are the backend's. A verdict that is no failure, such as a refusal, will do."""
        self._case = case = verdict.case
        self._original, self._best, self._judge, self._tracer = verdict, verdict, judge, tracer
        self._passes = tuple(passes if case.passes is None else case.passes)
        own = None if case.passes is None else self._passes
        self._part = self._whole = _Part(
            tuple(range(len(case.ops))), tuple(case.wiring.fetched), own, case.pattern
        )
        self._at_fault: list[str] = []
        self._trace: Trace = dict(case.trace)
        self._verdicts, self._runs = {self._part: verdict}, runs

    def run(self, *, one_feed: bool = False, each_alone: bool = True) -> Reduced:
        """`one_feed` makes each later run quicker, and leaves no evidence about the others.

        With `each_alone`, an op that fails alone takes the blame, in whatever way it fails.
        """
        finished = False
        with contextlib.suppress(_RunsSpentError, HaltedError):
            self._take(self._part._replace(pattern=""))
            if one_feed and len(self._case.feeds) > 1:
                self._take(self._part._replace(feed=self._original.feed))
            if self._part.pattern:  # first, as each of its many ops may be needed
                self._drop_passes()
            if len(self._case.ops) > 1:
                self._bisect()
                while self._drop_ops() or self._drop_outputs():
                    pass
                if each_alone:
                    self._try_each_alone()
            if not self._part.pattern:
                self._drop_passes()
            finished = True
        case, kept = self._case, self._part.ops
        culprit = culprit_of(case, kept if finished else ())
        culprit.runs = len(self._verdicts) - 1
        if finished:
            culprit.passes = sorted(self._at_fault, key=lambda name: name != case.pattern)
        else:
            culprit.span = [case.ops[index].place or Place(index) for index in (kept[0], kept[-1])]
        smallest = replace(self._best.case, subject=0, graph=len(kept) > 1)
        smallest.trace.update(self._best.case.trace)
        verdict = replace(self._best, case=smallest, culprit=culprit)
        return Reduced(verdict, culprit, kept, full_size=verdict)

    def _bisect(self) -> None:
        """To the shortest start of the program that fails, and then to the shortest end of that.

        Only what the rest would read is fetched, so the fusions within a part stay as they are.
        """
        wiring, difference = self._case.wiring, self._original.difference
        if difference and len(self._part.outputs) > 1:
            self._take(self._fetching([t for t in wiring.fetched if t.name == difference.output]))
        ops = self._part.ops
        passing, failing = 0, len(ops)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            passing, failing = (
                (passing, middle) if self._keep(ops[:middle], ops) else (middle, failing)
            )
        ops = self._part.ops
        passing, failing, length = 0, len(ops), 1
        while failing - passing > 1:  # as a rule the last op, or the last few
            passing, failing = (
                (passing, length) if self._keep(ops[-length:], ops) else (length, failing)
            )
            length = min(2 * passing, (passing + failing) // 2)

    def _drop_ops(self) -> bool:
        return _thin(lambda: self._part.ops, lambda fewer: self._keep(fewer, self._part.ops))

    def _drop_outputs(self) -> bool:
        return _thin(lambda: self._part.outputs, lambda fewer: self._take(self._fetching(fewer)))

    def _try_each_alone(self) -> None:
        """One op's wrong shape fails a later op in another way, and the first is at fault."""
        ops = self._part.ops
        for index in ops if len(ops) > 1 and self._original.failed else ():
            part = self._with_ops([index], ops)
            if (verdict := self._verdict(part)).failed and not is_preexisting(verdict):
                self._part, self._best = part, verdict
                return

    def _drop_passes(self) -> None:
        """If it fails without any, they all stay: the fault is the converter's."""
        if not self._passes or self._is_alike(self._verdict(self._part._replace(passes=()))):
            return

        def passes() -> Sequence[str]:
            return self._part.passes or self._passes

        _thin(passes, lambda fewer: self._take(self._part._replace(passes=tuple(fewer))))
        left = passes()
        for name in left:
            without = self._verdict(self._part._replace(passes=tuple(p for p in left if p != name)))
            if self._is_sound(without, name):
                self._at_fault.append(name)

    def _is_sound(self, without: Verdict, name: str) -> bool:
        """A converter may need a pass in order to take an op at all, which is no fault of the pass.

        A card that blocks the values still shows that the build went well, or the runs too, with
        the right shapes and dtypes.
        """
        if without.outcome is Outcome.DECLINED:
            return without.excused or name == self._case.pattern
        stage, difference = self._original.stage, self._original.difference
        of_form = difference and difference.kind in ("missing", "shape", "dtype")
        of_values = self._original.outcome is Outcome.MISMATCH and not of_form
        further = stage == "build" or (stage, without.stage, of_values) == ("run", "reload", False)
        return without.outcome is Outcome.PASS or (without.outcome is Outcome.BLOCKED and further)

    def _keep(self, ops: Sequence[int], of: Collection[int]) -> bool:
        return self._take(self._with_ops(ops, of))

    def _with_ops(self, ops: Sequence[int], of: Collection[int]) -> _Part:
        """They give what is fetched so far, and what the rest of `of` read from them."""
        wiring, dropped = self._case.wiring, set(of) - set(ops)
        fetched = set(self._part.outputs)
        outputs = [
            tensor
            for tensor in edge_of(self._case, set(ops))
            if tensor in fetched or dropped.intersection(wiring.readers.get(tensor, ()))
        ]
        return self._fetching(without_constants(self._case, outputs) or outputs, ops)

    def _fetching(self, outputs: Sequence[Tensor], ops: Sequence[int] | None = None) -> _Part:
        needed = self._case.wiring.needed_for(outputs, self._part.ops if ops is None else ops)
        return self._part._replace(ops=tuple(needed), outputs=tuple(outputs))

    def _take(self, part: _Part) -> bool:
        if part != self._part and self._is_alike(verdict := self._verdict(part)):
            self._part, self._best = part, verdict
            return True
        return False

    def _is_alike(self, verdict: Verdict) -> bool:
        best = self._best
        return verdict.ends_like(best) and is_preexisting(verdict) == is_preexisting(best)

    def _verdict(self, part: _Part) -> Verdict:
        if part not in self._verdicts:
            if len(self._verdicts) > self._runs:
                raise _RunsSpentError
            if not (case := self._case_of(part)):
                return Verdict(self._case, Outcome.INVALID)
            verdict = self._judge(case)
            # A large case is not kept for the sake of a part that will not be taken.
            self._verdicts[part] = Verdict(
                self._case, verdict.outcome, stage=verdict.stage, excused=verdict.excused
            )
            if verdict.failed or self._is_alike(verdict):
                self._verdicts[part] = verdict
        return self._verdicts[part]

    def _case_of(self, part: _Part) -> Case | None:
        case = self._case
        if (part.ops, part.outputs) != (self._whole.ops, self._whole.outputs):
            if missing := set(needed_from_others(case, part.ops)) - set(self._trace):
                # Among a few ops, most of the other tensors will be needed next.
                few = self._part.ops if len(self._part.ops) <= _TRACED_AT_ONCE else ()
                inner = {t for index in few for t in needed_from_others(case, [index])}
                self._trace |= self._tracer(case, missing | inner - set(self._trace)) or {}
            if not part.ops or not missing <= set(self._trace):
                return None
            case = cut(case, part.ops, part.outputs, self._trace)
        feeds = case.feeds if part.feed is None else [case.feeds[part.feed]]
        return replace(case, feeds=feeds, passes=part.passes, pattern=part.pattern)


def _thin(left: Callable[[], Sequence[T]], take: Callable[[Sequence[T]], bool]) -> bool:
    """Offer what is left without a half, a quarter and so on, down to each one alone.

    What is taken may lose more than was left out. Returns whether any was taken.
    """
    before = size = len(left())
    while size > 1:
        size, start = (min(size, len(left())) + 1) // 2, 0
        while start < len(items := left()):
            fewer = [*items[:start], *items[start + size :]]
            start += 0 if fewer and take(fewer) else size
    return len(left()) < before


def culprit_of(case: Case, kept: Sequence[int]) -> Culprit:
    ops = [case.ops[index] for index in kept]
    return Culprit(
        ops=[op.type for op in ops],
        graph=surroundings(case, kept),
        of_ops=len(case.ops),
        places=[op.place for op in ops if op.place],
    )
