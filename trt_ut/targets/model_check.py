"""A saved model on one backend: what converts, and one fault after another."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from ..backends.registry import backend_class
from ..core.case import Case
from ..core.errors import UsageError
from ..core.graph import cut, edge_of, needed_from_others
from ..core.outcomes import Outcome
from ..core.verdict import Verdict
from ..core.wiring import GIVEN, results_of
from ..engine.backend_scan import BackendScan
from ..engine.events import Judged
from ..engine.minimize import minimize
from ..generate.candidates import Candidate
from ..report.terminal import Terminal
from ..triage.reduce import Reduced
from .depths import measure_depths

_MAX_FAULTS = 10
_FEW_OPS = 6  # an fp16 mismatch that needs more, and that fp32 lacks, is rounding that adds up
_LEFT_OUT = (Outcome.DECLINED, Outcome.BLOCKED)


class ModelCheck:
    def __init__(
        self, scan: BackendScan, model: Case, runs: int | None, terminal: Terminal
    ) -> None:
        self._scan, self._model, self._runs, self._terminal = scan, model, runs, terminal
        self._judge, self._executor, self._backend = scan.judge, scan.judge.executor, scan.backend
        self._label = f"{model.precision} on {scan.backend}"
        self._falls_back = backend_class(scan.backend)._falls_back()
        self._kept = list(range(len(model.ops)))  # the ops that are left to judge
        self._refused: dict[int, str] = {}  # with the reason

    def run(self) -> Iterator[Judged]:
        verdict = yield from self._convertible()
        if verdict.outcome is Outcome.INVALID:
            raise UsageError(
                f"native Paddle cannot run the model on these inputs: {verdict.detail}. "
                "Give others with --shape or --input."
            )
        if verdict.outcome is not Outcome.SKIPPED or verdict.built:
            self._note(self._conversion(verdict))
        if verdict.overflow:
            self._note(
                f"{verdict.overflow} can overflow half, so what depends on it went "
                "unjudged. That is no fault of a converter: keep its op in fp32."
            )
        first = verdict
        for _ in range(_MAX_FAULTS):
            if not verdict.failed:
                break
            reduced = self._minimize(verdict, self._runs)
            if self._is_rounding(reduced.full_size):
                self._note(_ROUNDING.format(len(reduced.ops)))
                verdict = replace(verdict, outcome=Outcome.SKIPPED, detail="rounding adds up")
                break
            if reduced.culprit.span:
                self._scan.culprits.file(reduced)
                self._note("the reduction was cut short, so a further fault could not be sought.")
                yield Judged(self._backend, replace(verdict, outcome=reduced.verdict.outcome))
                return
            lines = self._work_around(reduced)
            self._scan.culprits.file(reduced)
            outcome = reduced.verdict.outcome
            yield Judged(self._backend, replace(verdict, outcome=outcome))
            self._terminal.say(f"{self._label}: {outcome}, at fault: {reduced.culprit.name}")
            verdict = yield from self._convertible()
            reduced.culprit.workaround = lines
            reduced.culprit.without = verdict.outcome
        if verdict.failed:
            self._note(f"it still fails without these {_MAX_FAULTS} faults.")
        elif self._kept or self._falls_back:  # else each refusal has been counted
            yield Judged(self._backend, verdict)
        if self._model.precision == "fp16" and first.comparisons:
            self._step("the error by depth")
            measure_depths(self._scan, first.case)  # last, as an interrupt then loses no verdict

    def _convertible(self) -> Generator[Judged, None, Verdict]:
        """Of the model without the ops that the backend refuses, which this finds.

        Where nothing falls back to Paddle, each refusal is a finding.
        """
        verdict = Verdict(self._model, Outcome.DECLINED, "no op is left")
        while self._kept:
            self._step(f"{len(self._kept)} ops")
            verdict = self._judge(self._part(self._kept))
            if verdict.outcome not in _LEFT_OUT or verdict.failed:
                break
            self._step(f"{verdict.detail}; looking for the op")
            found = self._minimize(verdict, math.inf)
            ops = [self._kept[index] for index in found.ops]
            if len(ops) == 1:
                ops += self._refused_too(ops[0])
            self._refused |= dict.fromkeys(ops, found.full_size.detail)
            self._kept = [index for index in self._kept if index not in ops]
            if self._judge.cannot_deploy(verdict):
                found.verdict.unwanted = True
                found.verdict.detail = f"{found.verdict.detail.rstrip('.')}. {_NO_FALLBACK}"
                self._scan.culprits.file(found)
                yield Judged(self._backend, found.full_size)
        return verdict

    def _refused_too(self, refused: int) -> list[int]:
        """The other ops of its type, tried once for each set of attributes."""
        ops, found = self._model.ops, []
        seen = {repr(ops[refused].attrs): True}
        for index in self._kept:
            if ops[index].type == ops[refused].type and index != refused:
                if (key := repr(ops[index].attrs)) not in seen:
                    seen[key] = self._judge.roughly(self._part([index])).outcome in _LEFT_OUT
                found += [index] * seen[key]
        return found

    def _part(self, kept: Sequence[int]) -> Case:
        case = self._model
        if len(kept) == len(case.ops):
            return case
        trace = self._executor.trace(case, needed_from_others(case, kept))
        if trace is None:
            raise UsageError("native Paddle cannot run the model op by op")
        return cut(case, kept, edge_of(case, set(kept)), trace)

    def _minimize(self, verdict: Verdict, runs: float | None) -> Reduced:
        def watch(case: Case) -> None:
            self._step(f"{verdict.outcome}; trying {len(case.ops)} of the ops")

        reduced = minimize(Candidate(verdict.case), verdict, self._judge, runs, watch)
        assert reduced
        return reduced

    def _is_rounding(self, verdict: Verdict) -> bool:
        case, difference = verdict.case, verdict.difference
        if case.precision != "fp16" or len(case.ops) <= _FEW_OPS:
            return False
        values = difference is not None and difference.kind == "values"
        return values and not self._judge(replace(case, precision="fp32")).failed

    def _work_around(self, reduced: Reduced) -> str:
        """Drop the pass, or the last op at fault and its like. Returns how to configure that."""
        model, passes = self._model, reduced.culprit.passes
        last = model.ops[self._kept[reduced.ops[-1]]]
        alike = [
            index
            for index in self._kept
            if (model.ops[index].type, model.ops[index].attrs) == (last.type, last.attrs)
            and (len(reduced.ops) == 1 or model.ops[index] is last)
        ]
        if passes:
            every = (
                self._executor.info(self._backend).passes if model.passes is None else model.passes
            )
            self._model = replace(model, passes=[name for name in every if name != passes[0]])
        else:
            self._kept = [index for index in self._kept if index not in alike]
        needed = {tensor.name for tensor in edge_of(model, set(alike))}
        outputs = [n for index in alike for n in results_of(model.ops[index]) if n in needed]
        return backend_class(self._backend)._workaround(passes, last.type, outputs)

    def _conversion(self, verdict: Verdict) -> str:
        model, total, engines = self._model, len(self._model.ops), verdict.engines
        told = f"{len(self._kept)} of {total} ops convert"
        if not self._refused and not verdict.built:
            return f"all {total} ops were taken, but no engine was built."
        if not self._refused:
            return f"{told}, in {engines} engine{'s' * (engines != 1)}."
        stretches = _stretches(model, self._kept)
        told += f", in {stretches} stretch{'es' * (stretches != 1)}."
        counts = Counter((model.ops[i].type, why) for i, why in sorted(self._refused.items()))
        left = "; ".join(f"{count} {op} ({why})" for (op, why), count in counts.most_common())
        judged = " Each stretch between them is judged on traced inputs." * bool(self._kept)
        return f"{told} {'Left outside' if self._falls_back else 'Not converted'}: {left}.{judged}"

    def _step(self, text: str) -> None:
        self._terminal.step(f"{self._label}: {text}")

    def _note(self, text: str) -> None:
        self._scan.notes.append(note := f"{self._label}: {text}")
        self._terminal.say(note)


_NO_FALLBACK = "This route has no fallback to Paddle, so the model cannot be deployed."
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
