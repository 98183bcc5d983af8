"""A saved model on one backend: what converts, and one fault after another."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..backends.registry import backend_class
from ..core.case import Case
from ..core.errors import UsageError
from ..core.graph import cut, edge_of, needed_from_others
from ..core.options import Options
from ..core.outcomes import Outcome
from ..core.results import Depth, cell
from ..core.verdict import Verdict
from ..core.wiring import GIVEN, results_of
from ..triage.reduce import Reduced, Reducer
from ..triage.shrink import Allowance
from ..triage.smaller import resized, size_changes, with_random_weights
from .culprits import Culprits
from .events import Event, Finished, Found, Judged
from .judge import Judge

Say = Callable[[str], None]
_MAX_FAULTS = 10
_DEPTHS = 8
_FEW_OPS = 6  # an fp16 mismatch that needs more, and that fp32 lacks, is rounding that adds up
_LEFT_OUT = (Outcome.DECLINED, Outcome.BLOCKED)


@dataclass
class _Plan:
    """What is left of the model to judge."""

    model: Case
    kept: list[int]
    refused: dict[int, str] = field(default_factory=dict)  # with the reason


class ModelScan:
    def __init__(self, judge: Judge, options: Options, step: Say, tell: Say) -> None:
        """`step` shows what is under way, and `tell` what has been learnt."""
        self._judge, self._executor, self._backend = judge, judge.executor, judge.backend
        self._options, self._step, self._tell = options, step, tell
        self._culprits = Culprits(judge, options)
        self._falls_back = backend_class(judge.backend)._falls_back()
        self._notes: list[str] = []
        self._depths: list[Depth] = []

    def run(self, cases: Iterable[Case], harvest: Sequence[Case]) -> Iterator[Event]:
        """The model in each precision. An interrupt leaves the findings so far."""
        start, stopped = time.monotonic(), None
        try:
            for case in cases:
                yield from self._check(_Plan(case, list(range(len(case.ops)))))
            for number, case in enumerate(harvest, 1):
                self._step(f"{self._backend}: op {number} of {len(harvest)} alone")
                verdict = self._judge(case)
                if verdict.failed:
                    self._culprits.file(self._culprits.reduce(verdict))
                yield Judged(self._backend, verdict)
            self._culprits.group(Allowance(self._options.shrink_runs, self._options.shrink_budget))
        except KeyboardInterrupt as interrupt:
            stopped = interrupt
        self._culprits.group(None)
        yield from map(_with_cells, self._culprits.findings())
        seconds = time.monotonic() - start
        yield Finished(
            self._backend, seconds, bool(stopped), notes=self._notes, depths=self._depths
        )
        if stopped:
            raise stopped

    def _check(self, plan: _Plan) -> Iterator[Judged]:
        label = f"{plan.model.precision} on {self._backend}"
        verdict = yield from self._convertible(plan, label)
        if verdict.outcome is Outcome.INVALID:
            raise UsageError(
                f"native Paddle cannot run the model on these inputs: {verdict.detail}. "
                "Give others with --shape or --input."
            )
        if verdict.outcome is not Outcome.SKIPPED or verdict.built:
            self._note(f"{label}: {_conversion(plan, verdict, self._falls_back)}")
        if verdict.overflow:
            self._note(
                f"{label}: {verdict.overflow} can overflow half, so what depends on it went "
                "unjudged. That is no fault of a converter: keep its op in fp32."
            )
        first = verdict
        for _ in range(_MAX_FAULTS):
            if not verdict.failed:
                break
            reduced = self._localize(verdict, label)
            if self._is_rounding(reduced):
                self._note(f"{label}: {_ROUNDING.format(len(reduced.ops))}")
                verdict = replace(verdict, outcome=Outcome.SKIPPED, detail="rounding adds up")
                break
            lines = self._work_around(plan, reduced)
            self._culprits.file(reduced := self._made_small(reduced))
            yield Judged(self._backend, replace(verdict, outcome=reduced.verdict.outcome))
            self._tell(f"{label}: {reduced.verdict.outcome}, at fault: {reduced.culprit.name}")
            verdict = yield from self._convertible(plan, label)
            reduced.culprit.workaround = lines
            reduced.culprit.without = verdict.outcome
        if verdict.failed:
            self._note(f"{label}: it still fails without these {_MAX_FAULTS} faults.")
        elif plan.kept or self._falls_back:  # else each refusal has been counted
            yield Judged(self._backend, verdict)
        if plan.model.precision == "fp16" and first.comparisons:
            self._measure_depths(first.case, label)  # last, as an interrupt then loses no verdict

    def _convertible(self, plan: _Plan, label: str) -> Generator[Judged, None, Verdict]:
        """Of the model without the ops that the backend refuses, which this finds.

        Where nothing falls back to Paddle, each refusal is a finding.
        """
        verdict = Verdict(plan.model, Outcome.DECLINED, "no op is left")
        while plan.kept:
            self._step(f"{label}: {len(plan.kept)} ops")
            verdict = self._judge(self._part(plan.model, plan.kept))
            if verdict.outcome not in _LEFT_OUT or verdict.failed:
                break
            self._step(f"{label}: {verdict.detail}; looking for the op")
            found = Reducer(verdict, self._roughly, self._executor.trace, (), 60).run(one_feed=True)
            ops = [plan.kept[index] for index in found.ops]
            if len(ops) == 1:
                ops += self._refused_too(plan, ops[0])
            plan.refused |= dict.fromkeys(ops, found.verdict.detail)
            plan.kept = [index for index in plan.kept if index not in ops]
            if verdict.outcome is Outcome.DECLINED and not self._falls_back:
                small = self._made_small(found)
                small.verdict.unwanted = True
                small.verdict.detail = f"{small.verdict.detail.rstrip('.')}. {_NO_FALLBACK}"
                self._culprits.file(small)
                yield Judged(self._backend, found.verdict)
        return verdict

    def _refused_too(self, plan: _Plan, refused: int) -> list[int]:
        """The other ops of its type, tried once for each set of attributes."""
        ops, found = plan.model.ops, []
        seen = {repr(ops[refused].attrs): True}
        for index in plan.kept:
            if ops[index].type == ops[refused].type and index != refused:
                if (key := repr(ops[index].attrs)) not in seen:
                    seen[key] = self._roughly(self._part(plan.model, [index])).outcome in _LEFT_OUT
                found += [index] * seen[key]
        return found

    def _roughly(self, case: Case) -> Verdict:
        """Without the allowance, which takes most of the time. A mismatch means nothing."""
        return self._judge(case, self._executor.prepare(case, magnitudes=False))

    def _part(self, case: Case, kept: Sequence[int]) -> Case:
        if len(kept) == len(case.ops):
            return case
        trace = self._executor.trace(case, needed_from_others(case, kept))
        if trace is None:
            raise UsageError("native Paddle cannot run the model op by op")
        return cut(case, kept, edge_of(case, set(kept)), trace)

    def _localize(self, verdict: Verdict, label: str) -> Reduced:
        def judge(case: Case) -> Verdict:
            self._step(f"{label}: {verdict.outcome}; trying {len(case.ops)} of the ops")
            return self._judge(case)

        passes, runs = self._executor.info(self._backend).passes, self._options.shrink_runs
        return Reducer(verdict, judge, self._executor.trace, passes, runs).run(one_feed=True)

    def _is_rounding(self, reduced: Reduced) -> bool:
        case, difference = reduced.verdict.case, reduced.verdict.difference
        if case.precision != "fp16" or len(case.ops) <= _FEW_OPS:
            return False
        values = difference is not None and difference.kind == "values"
        return values and not self._judge(replace(case, precision="fp32")).failed

    def _work_around(self, plan: _Plan, reduced: Reduced) -> str:
        """Drop the pass, or the last op at fault and its like. Returns how to configure that."""
        model, passes = plan.model, reduced.culprit.passes
        last = model.ops[plan.kept[reduced.ops[-1]]]
        alike = [
            index
            for index in plan.kept
            if (model.ops[index].type, model.ops[index].attrs) == (last.type, last.attrs)
            and (len(reduced.ops) == 1 or model.ops[index] is last)
        ]
        if passes:
            every = (
                self._executor.info(self._backend).passes if model.passes is None else model.passes
            )
            plan.model = replace(model, passes=[name for name in every if name != passes[0]])
        else:
            plan.kept = [index for index in plan.kept if index not in alike]
        needed = {tensor.name for tensor in edge_of(model, set(alike))}
        outputs = [n for index in alike for n in results_of(model.ops[index]) if n in needed]
        return backend_class(self._backend)._workaround(passes, last.type, outputs)

    def _made_small(self, reduced: Reduced) -> Reduced:
        best = reduced.verdict

        def still_fails(case: Case) -> bool:
            nonlocal best
            reduced.culprit.runs += 1
            if same := (verdict := self._judge(case)).ends_like(best):
                best = verdict
            return same

        for number, sizes in enumerate(list(size_changes(best.case))):
            if still_fails(resized(best.case, sizes)) and not number:
                break
        if best.case.weights:
            still_fails(with_random_weights(best.case))
        return replace(reduced, verdict=replace(best, culprit=reduced.culprit))

    def _measure_depths(self, case: Case, label: str) -> None:
        """One more build, which fetches the latest tensor after each share of the ops."""
        self._step(f"{label}: the error by depth")
        count = len(case.ops)
        depths = (-(-count * step // _DEPTHS) for step in range(1, _DEPTHS + 1))
        latest = [edge[-1] for depth in depths if (edge := edge_of(case, range(depth)))]
        tensors = list(dict.fromkeys([*latest, *case.wiring.fetched]))
        opened = cut(replace(case, feeds=case.feeds[:1]), range(count), tensors, {})
        errors = self._roughly(opened).errors
        self._depths += [
            Depth(tensor.writer + 1, case.ops[tensor.writer].type, errors[name])
            for tensor, name in zip(tensors, opened.outputs, strict=True)
            if tensor in latest and name in errors
        ]

    def _note(self, text: str) -> None:
        self._notes.append(text)
        self._tell(text)


_NO_FALLBACK = "This route has no fallback to Paddle, so the model cannot be deployed."
_ROUNDING = (
    "the outputs are further off than rounding should leave them, but fp32 is right and no fewer "
    "than {} ops show it. That points at rounding that adds up, and not at a converter."
)


def _conversion(plan: _Plan, verdict: Verdict, falls_back: bool) -> str:
    model, total, engines = plan.model, len(plan.model.ops), verdict.engines
    told = f"{len(plan.kept)} of {total} ops convert"
    if not plan.refused and not verdict.built:
        return f"all {total} ops were taken, but no engine was built."
    if not plan.refused:
        return f"{told}, in {engines} engine{'s' * (engines != 1)}."
    stretches = _stretches(model, plan.kept)
    told += f", in {stretches} stretch{'es' * (stretches != 1)}."
    counts = Counter((model.ops[index].type, why) for index, why in sorted(plan.refused.items()))
    left = "; ".join(f"{count} {op} ({why})" for (op, why), count in counts.most_common())
    judged = " Each stretch between them is judged on traced inputs." * bool(plan.kept)
    return f"{told} {'Left outside' if falls_back else 'Not converted'}: {left}.{judged}"


def _stretches(model: Case, kept: Sequence[int]) -> int:
    groups: dict[int, set[int]] = {}
    for index in kept:
        sources = {t.writer for t in model.wiring.reads[index].values()} - {GIVEN}
        joined = {index}.union(*(groups[source] for source in sources if source in groups))
        groups |= dict.fromkeys(joined, joined)
    return len({min(group) for group in groups.values()})


def _with_cells(found: Found) -> Found:
    finding = found.finding
    finding.cells = {cell(finding.precision, finding.mode): finding.count}
    return found
