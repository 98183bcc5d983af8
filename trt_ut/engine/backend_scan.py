"""One target on one backend: which of its cases run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..backends.paddle.reference import Prepared
from ..bugs.entry import EVERY_OP, Entry, Source
from ..core.case import Case
from ..core.features import MODE, PRECISION, features_of
from ..core.options import Options
from ..core.outcomes import Outcome, Signature
from ..core.results import Depth, Finding, cell
from ..core.trigger import Trigger
from ..core.verdict import Verdict
from ..execute.classify import skip_reason
from ..generate.candidates import Candidate, Candidates
from ..triage.shrink import Allowance
from .budget import Budget, Spent
from .culprits import Culprits
from .events import Finished, Found, Judged
from .judge import Judge
from .reach import Tally, reach

_OTHER_INSTALL = (
    "The known bugs were seen on other versions than these, so their cases all "
    "ran, and one that passes is no failure. To list this install's own bugs, give the report "
    "folder to `python -m trt_ut baseline accept`."
)


class BackendScan:
    def __init__(
        self, judge: Judge, candidates: Candidates, budget: Budget, options: Options
    ) -> None:
        self.judge, self.backend, self._budget = judge, judge.backend, budget
        self._info = judge.executor.info(self.backend)
        if self._info.passes and not self._info.gpu:  # blocked cases are cheap, and may crash
            budget = replace(budget, blocked=budget.tries)
        self.culprits, self.spent = Culprits(judge, options, candidates.build), Spent(budget)
        self.triage, self.known = self.culprits.own, self.culprits.own.known
        installs = filter(None, (judge.executor, judge.executor.base))
        self._refused = set.intersection(
            *({*e.info(self.backend).refused_dtypes} for e in installs)
        )
        self._problems: list[str] = []
        self._resolved: list[str] = []
        self._judged = Tally()
        self._failed: list[tuple[int | None, Signature, str]] = []  # with the rank and the cell
        self.warnings = [judge.target.warning] if judge.target.warning else []
        self.notes: list[str] = []
        self.depths: list[Depth] = []
        self.unjudged: list[str] = []
        self.workaround = ""

    def run_history(self, earlier: Iterable[Entry]) -> Iterator[Judged]:
        for entry in earlier:
            case = entry.pinned_case()
            wanted = self.backend in entry.backends and self._has_precision(case)
            if not wanted or self.known.masking(case):
                continue
            verdict = self.judge(case)
            trigger = entry.when
            assert isinstance(trigger, Trigger)
            shrunk = trigger.needs is not None
            same = self.triage.is_new(verdict) and entry.signature.covers(verdict.signature)
            if same and shrunk and not (verdict.base and self.judge.repeat(verdict).flaky):
                self.triage.grouper.add_earlier(verdict, trigger)
            else:
                self._resolved.append(entry.path.stem)
                verdict = self.culprits.add(Candidate(case), verdict)
            yield self._event(verdict)

    def run_pinned(self, paths: Container[Path]) -> Iterator[Judged]:
        for known in (each for each in self.known if each.entry.path in paths):
            entry, case = known.entry, known.entry.pinned_case()
            if self.backend not in entry.backends or not self._has_precision(case):
                continue
            if entry.op == EVERY_OP and case.op.type != self.judge.target.op:
                continue
            self.warnings += [f"{entry.path.name}: {warning}" for warning in case.warnings]
            verdict = known.run_pinned(0)
            known.fixed = not entry.flaky and self.judge.is_fixed(verdict)
            if not (verdict.outcome.judged or verdict.failed or self.judge.executor.base):
                self.warnings.append(f"{entry.path.name} was {verdict.outcome}: {verdict.detail}")
            if known.fixed and known.trusted:
                self._problems.append(
                    f"{entry.path} now passes on {self.backend}: "
                    f"delete the known bug {entry.cause!r}"
                )
            self.triage.add(Candidate(case), verdict, pinned_by=known)
            yield self._event(verdict)

    def _has_precision(self, case: Case) -> bool:
        return case.precision in self.judge.target.precisions

    def would_build(self, case: Case) -> bool:
        """Whether `offer` is likely to need the reference for this case."""
        return not (skip_reason(case, self.backend, self._info) or self._is_left_out(case))

    def _may_be_masked(self, case: Case) -> bool:
        return any(k.entry.when(case) for k in self.known if k.trusted or self._budget.skip_known)

    def _is_left_out(self, case: Case) -> bool:
        dtypes = {array.dtype.name for array in case.feeds[0].values()}
        if dtypes & self._refused and not self.judge.target.given:
            return True
        if self._budget.skip_known:
            return self._may_be_masked(case)
        return any(known.tried >= self._budget.known for known in self.known.masking(case))

    def sure_block(self, prepared: Prepared) -> str | None:
        """Such a case can still show a build error or a crash, so a few of them are built."""
        job, blocked = prepared.job, self._info.blocked_dtypes
        if not job:
            return None
        dtypes = [array.dtype.name for array in job.case.feeds[0].values()]
        if all(dtype in blocked for dtype in job.output_dtypes.values()):
            dtypes += job.output_dtypes.values()
        return next((blocked[dtype] for dtype in dtypes if dtype in blocked), None)

    def offer(
        self, rank: int | None, candidate: Candidate, prepared: Prepared, verdict: Verdict | None
    ) -> Iterator[Judged]:
        """`verdict` is given if the case was judged before its turn."""
        case = candidate.case
        if self._is_left_out(case):
            return
        block = self.sure_block(prepared)
        if block and self.spent.surely_blocked >= self._budget.surely_blocked:
            verdict = Verdict(case, Outcome.BLOCKED, block)
        else:
            verdict = verdict or self.judge(case, prepared)
            self.spent.add(verdict, sure=bool(block))
            verdict = self.culprits.add(candidate, verdict, rank)
        yield self._event(verdict, rank)

    def _event(self, verdict: Verdict, rank: int | None = None) -> Judged:
        case = verdict.case
        if verdict.outcome.judged and case.has_siblings:
            self._judged.add(features_of(case))
        if verdict.failed:
            self._failed.append((rank, verdict.signature, cell(case.precision, case.mode)))
        return Judged(self.backend, verdict, rank)

    def group(self, allowance: Allowance | None) -> None:
        self.culprits.group(allowance)

    def findings(self) -> Iterator[Found]:
        for found in self.culprits.findings():
            nearby = {cell(each[PRECISION], each[MODE]): 0 for each in found.failed}
            found.finding.cells = nearby | self._cells(found.finding)
            yield found

    def _cells(self, finding: Finding) -> dict[str, int]:
        """A pinned or earlier case has no rank. It fails alike, and as a rule is the finding's."""
        own = cell(finding.precision, finding.mode)
        ranks = set(finding.ranks)
        ranked = [where for rank, _, where in self._failed if rank in ranks]
        alike = [w for rank, way, w in self._failed if rank is None and way == finding.signature]
        rest = [*sorted(alike, key=lambda where: where != own), *[own] * finding.count]
        return {own: 0} | Counter([*ranked, *rest][: finding.count])

    def finish(self, drawn: Sequence[Case], seconds: float, cut_short: bool) -> Finished:
        too_wide = [
            f"the trigger of the known bug {known.entry.cause!r} is too wide: "
            f"candidate {known.passing_rank} matches it and passes"
            for known in self.known
            if known.too_wide
        ]
        foreign = not self.judge.executor.base and any(
            known.entry.source is Source.LISTED and not (known.trusted or self.judge.screen)
            for known in self.known
            if self.backend in known.entry.backends and known.entry.op != EVERY_OP
        )
        return Finished(
            self.backend,
            seconds,
            cut_short,
            known_bugs=[known.status(drawn) for known in self.known],
            masked=round(sum(map(self._may_be_masked, drawn)) / max(len(drawn), 1), 3),
            problems=self._problems,
            warnings=list(dict.fromkeys([*self.warnings, *too_wide, *self.culprits.warnings()])),
            notes=[*self.notes, _OTHER_INSTALL] if foreign else self.notes,
            depths=self.depths,
            unjudged=list(dict.fromkeys(self.unjudged)),
            workaround=self.workaround,
            resolved=self._resolved,
            passed=[*map(features_of, self.triage.grouper.trials.passed)],
            reach=reach(self._judged, Tally(features_of(c) for c in drawn if c.has_siblings)),
        )
