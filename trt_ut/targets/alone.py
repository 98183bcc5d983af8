"""A model tensor by tensor: each op alone, on the inputs that native Paddle gives it there."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..backends.paddle.reference import Prepared
from ..core.case import Case
from ..core.graph import cut, needed_from_others, part_of, results_at
from ..core.outcomes import FINITE, Outcome
from ..core.verdict import Verdict
from ..core.wiring import GIVEN, Trace, Traced
from ..engine.judge import Judge
from ..execute.executor import Executor
from ..oracle.tolerances import HALF_MAX, allowance

LEFT_OUT = (Outcome.DECLINED, Outcome.BLOCKED)
_SIZES = 16  # a tensor of no more elements may hold sizes, whose origin a converter can see


def walk(
    model: Case, executor: Executor, judged: Collection[int] = ()
) -> Iterator[tuple[int, Prepared]]:
    """Each op as a case, in order, as far as native Paddle runs them.

    One's expected outputs are the inputs of the next, so the model runs once, and only the
    tensors that are still to be read are held. Those that are to be `judged` get a quick allowance.
    """
    wiring, shapes, live = model.wiring, executor.shapes(model), Trace()
    for index in wiring.needed_for(wiring.fetched, range(len(shapes))):
        results = results_at(model, index)
        case = cut(model, [index], results, live)
        prepared = executor.prepare(case, magnitudes=False, quick=index in judged)
        if not prepared.job:
            return
        for tensor, name in zip(results, prepared.case.outputs, strict=True):
            arrays = [outputs[name] for outputs in prepared.expected]
            if tensor in wiring.readers:
                live[tensor] = Traced(
                    arrays, tuple(shapes[index][tensor.name]), arrays[0].dtype.name
                )
        for tensor in wiring.reads[index].values():
            if wiring.readers[tensor][-1] == index:
                live.pop(tensor, None)
        yield index, prepared


@dataclass
class Fault:
    """Ops of one type that fail, or are refused, in one way."""

    verdict: Verdict  # of the first
    ops: list[int]

    def add(self, other: Fault) -> None:
        """The op with the smallest inputs stands for all."""
        first, second = sorted((self, other), key=lambda each: _size(each.verdict.case))
        self.verdict, self.ops = first.verdict, [first.ops[0], *sorted(first.ops[1:] + second.ops)]


class OpsAlone:
    def __init__(self, model: Case, judge: Judge, is_new: Callable[[Verdict], bool]) -> None:
        """With `judge.screen`, networks are judged, and a backend that builds confirms a fault."""
        self._model, self._judge, self._is_new = model, judge, is_new
        self._suspects: dict[object, Fault] = {}
        self._small: set[int] = set()
        self.passed = 0

    def judge(self, ops: Collection[int], watch: Callable[[int], None]) -> list[Fault]:
        """`watch` is told how many are done."""
        model, wanted = self._model, set(ops)
        for index, prepared in walk(model, self._judge.executor, wanted) if wanted else ():
            if all(a.size <= _SIZES for outputs in prepared.expected for a in outputs.values()):
                self._small.add(index)
            if index in wanted:
                watch(len(ops) - len(wanted))
                self._note(index, self._judge.lazily(prepared))
                wanted.remove(index)
            if not wanted:
                break
        faults: dict[object, Fault] = {}
        for fault in self._confirmed():
            _merge(faults, self.way(fault.verdict), fault)
        return sorted(faults.values(), key=lambda each: min(each.ops))

    def _note(self, index: int, verdict: Verdict) -> None:
        if verdict.outcome is Outcome.PASS:
            self.passed += 1
        elif verdict.outcome is Outcome.BLOCKED and verdict.screened and self._judge.builds:
            return  # only the model's engine can tell
        elif (verdict.failed and not _overflows(verdict)) or verdict.outcome in LEFT_OUT:
            fault, ops = Fault(verdict, [index]), self._model.ops
            around = [[ops[i].type for i in side(index)] for side in (self._before, self._after)]
            _merge(self._suspects, (self.way(verdict), repr(around)), fault)

    def way(self, verdict: Verdict) -> object:
        """A failure that a baseline or the base explains must not stand for a new one."""
        how = (verdict.signature, self._is_new(verdict)) if verdict.failed else verdict.detail
        return verdict.case.op.type, how

    def _confirmed(self) -> Iterator[Fault]:
        """An op alone is not quite the op in the model.

        Its sizes are inputs, its results are outputs, and no pass folds it or fuses it. So of the
        ops that end alike between ops of the same types, one runs again among those.
        """
        model, suspects = self._model, list(self._suspects.values())
        taken = {index for each in suspects for index in each.ops}
        parts = [self._around(each, taken) for each in suspects]
        wanted = {tensor for ops in parts for tensor in needed_from_others(model, ops)}
        trace = self._judge.executor.trace(model, wanted) if wanted else {}
        for fault, ops in zip(suspects, parts, strict=True):
            if len(ops) > 1 and trace is not None and self._is_cleared(fault, ops, trace):
                self.passed += len(fault.ops)
                continue
            first = fault.verdict
            if first.screened and self._judge.builds:
                fault.verdict = replace(self._judge, screen=False)(first.case)
            if fault.verdict.failed if first.failed else fault.verdict.outcome in LEFT_OUT:
                yield fault

    def _is_cleared(self, fault: Fault, ops: Sequence[int], trace: Trace) -> bool:
        model, difference = self._model, fault.verdict.difference
        if not self._is_of_numbers(fault):
            case, _ = part_of(model, ops, trace)
            return bool(case and self._judge(case).outcome is Outcome.PASS)
        assert difference
        case = cut(model, ops, results_at(model, fault.ops[0]), trace)
        prepared = self._judge.executor.prepare(case)
        if self._judge(case, prepared).outcome is not Outcome.PASS:
            return False
        # Several ops have a wider allowance, in which a small error could hide.
        name = case.outputs[fault.verdict.case.outputs.index(difference.output)]
        expected, sizes = (e[difference.feed] for e in (prepared.expected, prepared.magnitudes))
        allowed, worst = allowance(case, name, expected[name], sizes.get(name)), difference.worst[0]
        error = abs(float(worst.actual) - float(worst.expected))
        return not error <= 2 * allowed[tuple(worst.index)]

    def _is_of_numbers(self, fault: Fault) -> bool:
        """Then no later op matters, unless a pass folds the op into that."""
        constant = fault.ops[0] in self._model.constant_ops
        return fault.verdict.signature.kind == FINITE and not constant

    def _around(self, fault: Fault, suspects: Collection[int]) -> list[int]:
        """Its first op with the neighbours, and with all that gives them sizes and constants."""
        index = fault.ops[0]
        near = [*self._before(index), *([] if self._is_of_numbers(fault) else self._after(index))]
        found, waiting = {index}, near
        while waiting:
            if (other := waiting.pop()) not in found and other not in suspects:
                found.add(other)
                before = self._before(other)
                waiting += [i for i in before if i in self._small or i in self._model.constant_ops]
        return sorted(found)

    def _before(self, index: int) -> list[int]:
        return [t.writer for t in self._model.wiring.reads[index].values() if t.writer != GIVEN]

    def _after(self, index: int) -> list[int]:
        wiring = self._model.wiring
        return [i for tensor in wiring.writes[index] for i in wiring.readers.get(tensor, ())]


def _merge(faults: dict[object, Fault], key: object, fault: Fault) -> None:
    if faults.setdefault(key, fault) is not fault:
        faults[key].add(fault)


def _size(case: Case) -> int:
    return sum(array.size for array in (*case.feeds[0].values(), *case.weights.values()))


def _overflows(verdict: Verdict) -> bool:
    """Whether its values are wrong on an input that half cannot hold, which is not its fault."""
    case = verdict.case
    given = (array for each in (*case.feeds, case.weights) for array in each.values())
    sizes = (np.abs(array) for array in given if array.dtype.kind == "f")
    of_values = case.precision == "fp16" and verdict.outcome is Outcome.MISMATCH
    return of_values and any(((size > HALF_MAX) & np.isfinite(size)).any() for size in sizes)
