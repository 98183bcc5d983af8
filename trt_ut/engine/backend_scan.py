"""One target on one backend: which cases run, and where each verdict goes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..authoring.known import applies
from ..backends.paddle.reference import Prepared
from ..core.case import Case
from ..core.files import load_case
from ..core.outcomes import Outcome
from ..core.verdict import Verdict
from ..execute.classify import skip_reason
from ..execute.executor import Executor
from ..generate.candidates import Candidate, Candidates
from ..triage.findings import known_bug_entry, make_finding
from ..triage.grouping import Grouper
from ..triage.history import History
from ..triage.known import Known, KnownBugs
from .budget import Budget, Spent
from .events import Finished, Found, Judged
from .target import Target


class BackendScan:
    def __init__(
        self,
        target: Target,
        candidates: Candidates,
        executor: Executor,
        backend: str,
        budget: Budget,
    ) -> None:
        self.backend, self.spent = backend, Spent(budget)
        self._target, self._executor, self._budget = target, executor, budget
        self._info, self._versions = executor.info(backend), executor.versions(backend)
        declared = target.known_bugs if budget.known_bugs else ()
        self.known = KnownBugs(bug for bug in declared if applies(bug, backend, self._versions))
        self._grouper = Grouper(candidates.build, self._judge_variant, self._recurs)
        self._failures: list[tuple[Candidate, Verdict]] = []
        self._problems: list[str] = []
        self._resolved: list[str] = []
        self.warnings = [target.warning] if target.warning else []

    def judge(
        self,
        case: Case,
        prepared: Prepared | None = None,
        *,
        timeout: float | None = None,
        fresh: bool = False,
    ) -> Verdict:
        check = self._target.own_check(case)
        verdict = self._executor.judge(
            case, self.backend, prepared, check=check, timeout=timeout, fresh=fresh
        )
        left_to_paddle = verdict.outcome is Outcome.DECLINED and not verdict.excused
        if left_to_paddle and self._target.must_convert(case):
            verdict.unwanted = True
            verdict.detail += ", but the op module says that it must convert"
        return verdict

    def _judge_variant(self, case: Case, timeout: float) -> Verdict:
        """For shrinking, which must not turn a new finding into a case of a known bug."""
        verdict = self.judge(case, timeout=timeout)
        if self.known.explaining(verdict):
            return Verdict(case, Outcome.SKIPPED, "a known bug explains it")
        return verdict

    def _recurs(self, verdict: Verdict) -> bool:
        """A used worker may hold the leftovers of other cases. A hang is too dear to repeat."""
        return verdict.outcome is Outcome.TIMEOUT or self.judge(verdict.case, fresh=True).failed

    def run_history(self, history: History) -> Iterator[Judged]:
        for finding, case in history.findings(self._target.op, self.backend):
            if case.precision not in self._target.precisions or self.known.matching(case):
                continue
            verdict = self.judge(case)
            # An unshrunk finding's trigger is a guess, and would claim the failures of other bugs.
            shrunk = finding.shrinking and finding.shrinking.finished
            if verdict.failed and verdict.fault == finding.fault and shrunk:
                self._grouper.add_earlier(verdict, finding)
                yield Judged(self.backend, verdict)
            else:
                self._resolved.append(finding.id)
                yield self._record(Candidate(case), verdict)

    def run_pinned(self) -> Iterator[Judged]:
        for known in self.known:
            bug, case = (
                known.declared,
                load_case(Path(self._target.path.parent, known.declared.case)),
            )
            if case.precision not in self._target.precisions:
                continue
            verdict = self.judge(case)
            if verdict.outcome is Outcome.PASS:
                known.fixed = True
                self._problems.append(
                    f"{bug.case} now passes on {self.backend}: delete the known bug "
                    f"{bug.cause!r} from {self._target.path.name}"
                )
            elif not verdict.failed:
                self.warnings.append(f"{bug.case} was {verdict.outcome}: {verdict.detail}")
            yield self._record(Candidate(case), verdict, pinned_by=known)

    def would_build(self, case: Case) -> bool:
        """Whether `offer` is likely to need the reference for this case."""
        return not (skip_reason(case, self.backend, self._info) or self._known_enough(case))

    def _known_enough(self, case: Case) -> bool:
        return any(known.tried >= self._budget.known for known in self.known.matching(case))

    def foreseen_block(self, prepared: Prepared) -> str | None:
        """Such a case can still show a build error or a crash, so a few of them are built."""
        job, blocked = prepared.job, self._info.blocked_dtypes
        if not job:
            return None
        dtypes = [array.dtype.name for array in job.case.feeds[0].values()]
        if all(dtype in blocked for dtype in job.output_dtypes.values()):
            dtypes += job.output_dtypes.values()
        return next((blocked[dtype] for dtype in dtypes if dtype in blocked), None)

    def offer(
        self, rank: int, candidate: Candidate, prepared: Prepared, verdict: Verdict | None
    ) -> Iterator[Judged]:
        """`verdict` is given if the case was judged before its turn."""
        case = candidate.case
        if self._known_enough(case):
            return
        foreseen = self.foreseen_block(prepared)
        if foreseen and self.spent.foreseen_blocked >= self._budget.foreseen_blocked:
            yield Judged(self.backend, Verdict(case, Outcome.BLOCKED, foreseen), rank)
            return
        verdict = verdict or self.judge(case, prepared)
        self.spent.add(verdict.outcome, foreseen=bool(foreseen))
        yield self._record(candidate, verdict, rank)

    def _record(
        self,
        candidate: Candidate,
        verdict: Verdict,
        rank: int | None = None,
        pinned_by: Known | None = None,
    ) -> Judged:
        if verdict.outcome is Outcome.PASS:
            self._grouper.trials.saw_pass(verdict.case)
        if not self.known.claim(verdict, rank, pinned_by) and verdict.failed:
            self._failures.append((candidate, verdict))
        return Judged(self.backend, verdict, rank)

    def group_failures(self, *, run: bool) -> None:
        """Drawn cases first, since only they can be shrunk; of those the smallest, for speed."""
        self._failures.sort(
            key=lambda pair: (
                pair[0].choices is not None,
                -sum(array.size for array in pair[0].case.feeds[0].values()),
            )
        )
        while self._failures:
            self._grouper.add(*self._failures[-1], self._budget.shrink_seconds if run else None)
            self._failures.pop()

    def findings(self) -> Iterator[Found]:
        op = self._target.op
        for group in self._grouper.groups:
            shrunk = group.shrunk
            finding = make_finding(op, self.backend, shrunk.verdict)
            finding.count, finding.flaky = max(len(group.failures), 1), group.flaky
            finding.features = shrunk.evidence.smallest
            finding.trigger = self._grouper.trigger(group)
            finding.shrinking = shrunk.progress if shrunk.progress.seconds else None
            finding.known_bug_entry = known_bug_entry(finding, self._versions)
            yield Found(finding, shrunk.verdict)
        for known in self.known:
            if known.example:
                finding = make_finding(op, self.backend, known.example)
                finding.known, finding.cause = True, known.declared.cause
                finding.count = known.failures
                yield Found(finding, known.example)

    def finish(self, drawn: Sequence[Case], seconds: float, cut_short: bool) -> Finished:
        statuses = [known.status(drawn) for known in self.known]
        too_wide = [
            f"the predicate of the known bug {known.declared.cause!r} is too wide: "
            f"candidate {known.passing_rank} matches it and passes"
            for known in self.known
            if known.passing_rank is not None and not known.fixed
        ]
        warnings = [*self.warnings, *too_wide]
        return Finished(
            self.backend, seconds, cut_short, statuses, self._problems, warnings, self._resolved
        )
