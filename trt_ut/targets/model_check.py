"""A saved model on one backend: what converts, and one fault after another."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import replace

from ..backends.registry import backend_class
from ..core.case import Case
from ..core.errors import UsageError
from ..core.graph import needed_from_others, part_of
from ..core.outcomes import Outcome
from ..core.results import Culprit
from ..core.verdict import Verdict
from ..core.wiring import GIVEN
from ..engine.backend_scan import BackendScan
from ..engine.events import Judged
from ..engine.minimize import minimize, passes_of
from ..execute.executor import CANNOT_RUN
from ..generate.candidates import Candidate
from ..report.terminal import Terminal
from ..triage.reduce import Reduced, culprit_of
from .alone import LEFT_OUT, Fault, OpsAlone
from .depths import measure_depths
from .workaround import Workarounds, around_overflow

_MAX_REDUCTIONS = 10
_FEW_OPS = 6  # an fp16 mismatch that needs more, and that fp32 lacks, is rounding that adds up


class ModelCheck:
    def __init__(
        self,
        scan: BackendScan,
        model: Case,
        runs: int | None,
        terminal: Terminal,
        keep: Callable[[Reduced], None],
        *,
        whole: bool,
    ) -> None:
        """`keep` takes each fault that is to become a finding."""
        self._scan, self._runs, self._terminal, self._keep = scan, runs, terminal, keep
        self._whole = self._model = model  # the second without the passes at fault
        self._judge, self._executor, self._backend = scan.judge, scan.judge.executor, scan.backend
        self._kind, self._label = (
            backend_class(scan.backend),
            f"{model.precision} on {scan.backend}",
        )
        self._kept = list(range(len(model.ops)))  # the ops that are left to judge
        self._in_part = self._kept  # those of the last part that was judged
        self._refused: dict[int, str] = {}  # with the reason
        self._blocked = False  # whether some of those are only beyond this machine
        self._culprits: list[Culprit] = []
        self._ways = Workarounds(model, self._judge, whole, self._refused, self._step, self._note)

    def run(self) -> Iterator[Judged]:
        if self._kind._screens or self._kind._quick:
            yield from self._each_alone()
        first = verdict = yield from self._convertible()
        if verdict.outcome is Outcome.INVALID:
            raise UsageError(CANNOT_RUN.format(verdict.detail))
        if verdict.outcome is not Outcome.SKIPPED or verdict.built:
            self._note(self._conversion(verdict))
        if verdict.overflow:
            self._note(f"{verdict.overflow} can overflow half, which is no converter's fault.")
        suspects, adds_up = around_overflow(self._whole, verdict.overflow), False
        for _ in range(_MAX_REDUCTIONS):
            if not verdict.failed:
                break
            reduced = self._minimize(verdict, self._runs)
            counted = replace(verdict, outcome=reduced.verdict.outcome)
            if reduced.culprit.span:
                self._note("the reduction was cut short, so no further fault was sought.")
                yield from self._file(reduced, [], counted)
                return
            if self._is_rounding(reduced.full_size):
                self._note(_ROUNDING.format(len(reduced.ops)))
                verdict = replace(verdict, outcome=Outcome.SKIPPED, detail="rounding adds up")
                adds_up = True
                break
            if self._is_side_effect(reduced.full_size):
                self._note(_SIDE_EFFECT.format(" and ".join(self._ways.faults.passes)))
                self._avoid(reduced, [self._in_part[reduced.ops[-1]]])
            else:
                yield from self._settle(reduced, counted)
            verdict = yield from self._convertible()
        if self._culprits and self._in_part:
            self._culprits[-1].without = verdict.outcome
        if not self._culprits and (suspects or adds_up):
            verdict, self._scan.workaround = self._ways.in_half(verdict, suspects)
        if verdict.failed:
            self._note(f"it still fails without these {len(self._culprits)} faults.")
        elif self._in_part or (self._kind._falls_back() and not self._culprits):
            yield Judged(self._backend, verdict)  # else each op has been counted
        if self._culprits and not verdict.failed:
            found = self._ways.around_faults(suspects)
            for culprit in self._culprits:
                culprit.workaround, culprit.no_workaround = found
        if self._model.precision == "fp16" and first.comparisons:
            self._step("the error by depth")  # last, as an interrupt then loses no verdict
            measure_depths(self._scan, first.case if self._refused else self._whole)

    def _each_alone(self) -> Iterator[Judged]:
        """Where that is cheap, it finds every op that is refused or faulty by itself."""
        judge = replace(self._judge, screen=self._kind._screens)
        alone = OpsAlone(self._model, judge, self._scan.triage.is_new)
        faults, total = alone.judge(self._kept, self._progress(self._kept)), len(self._kept)
        passed = alone.passed
        failed = sum(len(fault.ops) for fault in faults if fault.verdict.failed)
        rest = total - passed - sum(len(fault.ops) for fault in faults)
        if passed or failed:
            told = f"{passed} of {total} ops pass, {failed or 'none'} fail{'s' * (failed < 2)}"
            self._note(f"alone on traced inputs, {told}{f', {rest} went unjudged' * bool(rest)}.")
        for fault in faults:
            yield from self._settle_alone(fault)

    def _convertible(self) -> Generator[Judged, None, Verdict]:
        """Of the ops that are left, without any further ones that the backend refuses."""
        while case := self._part():
            self._step(f"{len(case.ops)} ops together")
            verdict = self._judge(case)
            if verdict.outcome not in LEFT_OUT or verdict.failed:
                return verdict
            self._step(f"{verdict.detail}; looking for the op")
            found = self._minimize(verdict, math.inf)
            yield from self._settle(found, found.full_size)
        return Verdict(self._model, Outcome.DECLINED, "no op is left")

    def _part(self) -> Case | None:
        model, kept = self._model, self._kept
        if len(kept) == len(model.ops):
            return model
        trace = self._executor.trace(model, needed_from_others(model, kept))
        if trace is None:
            raise UsageError("native Paddle cannot run the model op by op")
        part, self._in_part = part_of(model, kept, trace)
        return part

    def _settle(self, reduced: Reduced, counted: Verdict) -> Iterator[Judged]:
        """What a reduction left. The others of a single op's type are each tried alone."""
        ops, others = [self._in_part[index] for index in reduced.ops], list[Fault]()
        if len(ops) == 1 and not reduced.culprit.passes:
            name, types = reduced.full_size.case.op.type, [op.type for op in self._model.ops]
            namesakes = [i for i in self._kept if types[i] == name and i != ops[0]]
            alone = OpsAlone(self._model, self._judge, self._scan.triage.is_new)
            for fault in alone.judge(namesakes, self._progress(namesakes)):
                if alone.way(fault.verdict) == alone.way(reduced.full_size):
                    ops += sorted(fault.ops)
                else:
                    others.append(fault)
        yield from self._file(reduced, ops, counted)
        for fault in others:
            yield from self._settle_alone(fault)

    def _settle_alone(self, fault: Fault) -> Iterator[Judged]:
        verdict, culprit = fault.verdict, culprit_of(self._model, fault.ops[:1])
        reduced = Reduced(verdict, culprit, [0], verdict)
        if verdict.failed or self._judge.cannot_deploy(verdict):
            reduced = self._minimize(verdict, math.inf)
            reduced.culprit.graph, reduced.culprit.of_ops = culprit.graph, culprit.of_ops
        yield from self._file(reduced, fault.ops, verdict)

    def _file(self, reduced: Reduced, ops: list[int], counted: Verdict) -> Iterator[Judged]:
        """Report a fault or a refusal, and go on without it.

        `ops` are the culprit's, and then those that end alike. Where nothing falls back to
        Paddle, a refusal is a finding.
        """
        culprit, found, own = reduced.culprit, reduced.verdict, len(reduced.ops)
        culprit.alike = [place for i in ops[own:] if (place := self._model.ops[i].place)]
        if not found.failed:
            self._refused |= dict.fromkeys(ops, reduced.full_size.detail)
            self._blocked |= found.outcome is Outcome.BLOCKED
            self._leave_out(ops)
            if self._judge.cannot_deploy(found):
                found.unwanted, found.detail = True, f"{found.detail.rstrip('.')}. {_NO_FALLBACK}"
                self._keep(reduced)
                yield Judged(self._backend, counted)
            return
        self._keep(reduced)
        yield Judged(self._backend, counted)
        if self._culprits:
            self._culprits[-1].without = found.outcome
        self._culprits.append(culprit)
        if not ops:
            return
        self._terminal.say(f"{self._label}: {found.outcome}, at fault: {culprit.name}")
        self._avoid(reduced, ops[own - 1 :])  # of ops that fail only together, one is enough

    def _avoid(self, reduced: Reduced, last: Sequence[int]) -> None:
        """Go on without its pass or, if it has none, without these ops."""
        culprit = reduced.culprit
        if culprit.passes:
            every = passes_of(self._judge) if self._model.passes is None else self._model.passes
            self._model = replace(self._model, passes=[p for p in every if p != culprit.passes[0]])
            self._ways.avoid_pass(culprit.passes[0])
        else:
            self._leave_out(last)
            self._ways.avoid_ops(last, reduced.verdict)

    def _leave_out(self, ops: Collection[int]) -> None:
        self._kept = sorted(set(self._kept).difference(ops))

    def _minimize(self, verdict: Verdict, runs: float | None) -> Reduced:
        def watch(case: Case) -> None:
            if len(verdict.case.ops) > 1:
                self._step(f"{verdict.outcome}; trying {len(case.ops)} of the ops")

        reduced = minimize(Candidate(verdict.case), verdict, self._judge, runs, watch)
        assert reduced
        return reduced

    def _is_side_effect(self, verdict: Verdict) -> bool:
        """Whether it fails so only for want of a pass that was dropped, unlike the model itself."""
        if not self._ways.faults.passes:
            return False
        return not self._judge(replace(verdict.case, passes=self._whole.passes)).ends_like(verdict)

    def _is_rounding(self, verdict: Verdict) -> bool:
        case, difference = verdict.case, verdict.difference
        values = difference is not None and difference.kind == "values"
        return values and len(case.ops) > _FEW_OPS and self._ways.fails_in_half_alone(verdict)

    def _conversion(self, verdict: Verdict) -> str:
        model, total, engines = self._model, len(self._model.ops), verdict.engines
        taken = [index for index in range(total) if index not in self._refused]
        failing = self._culprits or (verdict.failed and verdict.stage == "build")
        told = f"{len(taken)} of {total} ops {'are taken' if failing else 'convert'}"
        if not self._refused and (self._culprits or verdict.screened):
            return f"{told}."
        if not self._refused and not verdict.built:
            return f"all {total} ops were taken, but no engine was built."
        if not self._refused:
            return f"{told}, in {engines} engine{'s' * (engines != 1)}."
        stretches = _stretches(model, taken)
        told += f", in {stretches} stretch{'es' * (stretches != 1)}."
        counts = Counter((model.ops[i].type, why) for i, why in sorted(self._refused.items()))
        left = "; ".join(f"{count} {op} ({why})" for (op, why), count in counts.most_common())
        judged = " Each stretch between them is judged on traced inputs." * bool(self._in_part)
        label = "Left outside" if self._kind._falls_back() else "Not converted"
        label += ", or not to be judged here" * self._blocked
        return f"{told} {label}: {left}.{judged}"

    def _progress(self, ops: Collection[int]) -> Callable[[int], None]:
        return lambda done: self._step(f"op {done + 1} of {len(ops)} alone")

    def _step(self, text: str) -> None:
        self._terminal.step(f"{self._label}: {text}")

    def _note(self, text: str) -> None:
        self._scan.notes.append(note := f"{self._label}: {text}")
        self._terminal.say(note)


_NO_FALLBACK = "This route has no fallback to Paddle, so the model cannot be deployed."
_SIDE_EFFECT = (
    "without {}, it fails in a way that it does not with all the passes. That is no finding, but "
    "a workaround has to avoid it too."
)
_ROUNDING = (
    "the outputs are further off than rounding should leave them, but fp32 is right and no fewer "
    "than {} ops show it. That points at rounding that adds up, and not at a converter."
)


def _stretches(model: Case, kept: Sequence[int]) -> int:
    groups: dict[int, set[int]] = {}
    for index in kept:
        sources = {t.writer for t in model.wiring.reads[index].values()} - {GIVEN}
        joined = {index}.union(*(groups[source] for source in sources if source in groups))
        groups |= dict.fromkeys(joined, joined)
    return len({min(group) for group in groups.values()})
