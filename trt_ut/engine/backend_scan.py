"""The scan of one op on one backend: what to run, and what each verdict means."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..authoring.known import KnownBug, applies
from ..backends.paddle.reference import Prepared
from ..core import outcomes
from ..core.case import Case
from ..core.results import Finding, KnownBugStatus, OpReport, OpResult
from ..execute.classify import Verdict, skip_reason
from ..execute.executor import Lab
from ..generate.candidates import Candidate
from ..report.recorder import count
from ..targets.op_module import Subject
from ..triage.grouping import Grouper, make_finding
from ..triage.history import History
from ..triage.snippet import known_bug_entry
from .budget import Budget


@dataclass
class _Known:
    bug: KnownBug
    tried: int = 0
    failures: int = 0
    example: Verdict | None = None
    fixed: bool = False  # the pinned case passed
    passing_rank: int | None = None  # of the first candidate that matches and passes

    @property
    def status(self) -> str:
        if self.fixed:
            return "fixed"
        if self.passing_rank is not None:
            return "too-wide"
        return "reproduced" if self.failures else "not-run"


class BackendScan:
    def __init__(
        self,
        subject: Subject,
        lab: Lab,
        backend: str,
        budget: Budget,
        deadline: float | None,
        use_known_bugs: bool,
    ) -> None:
        self.backend = backend
        self._subject, self._lab, self._budget, self._deadline = subject, lab, budget, deadline
        self._info, self._versions = lab.info(backend), lab.versions(backend)
        self._known = [
            _Known(bug)
            for bug in subject.test.known_bugs
            if use_known_bugs and applies(bug, backend, self._versions)
        ]
        self._spent: Counter[str] = Counter()
        self._failures: list[tuple[Candidate, Verdict]] = []
        self._resolved: list[str] = []
        self._grouper = Grouper(
            subject.candidates.build,
            self._judge_variant,
            budget.shrink_seconds,
            deadline,
        )
        self.result = OpResult(op=subject.op, backend=backend)

    def judge(
        self, case: Case, prepared: Prepared | Verdict | None = None, deadline: float | None = None
    ) -> Verdict:
        check = self._subject.own_check(case)
        verdict = self._lab.judge(case, self.backend, prepared, deadline or self._deadline, check)
        left_to_paddle = verdict.outcome == outcomes.DECLINED and not verdict.excused
        if left_to_paddle and self._subject.must_convert(case):
            verdict.unwanted = True
            verdict.detail += ", but the op module says that it must convert"
        return verdict

    def _judge_variant(self, case: Case, deadline: float) -> Verdict:
        """For shrinking, which must not turn a new finding into a case of a known bug."""
        verdict = self.judge(case, None, deadline)
        if any(known.bug.outcome == verdict.outcome for known in self._matching(case)):
            return Verdict(case, outcomes.SKIPPED, "a known bug explains it")
        return verdict

    def run_pinned(self) -> None:
        for known in self._known:
            bug, case = known.bug, self._subject.pinned_case(known.bug)
            if case.precision not in self._subject.precisions:
                continue
            verdict = self.judge(case)
            if verdict.outcome == outcomes.PASS:
                known.fixed = True
                self.result.problems.append(
                    f"{bug.case} now passes on {self.backend}: delete the known bug "
                    f"{bug.cause!r} from {self._subject.path.name}"
                )
            elif not verdict.failed:
                self.result.warnings.append(f"{bug.case} was {verdict.outcome}: {verdict.detail}")
            # Where stale memory decides how a bug fails, its pinned case may fail in either way.
            owners = [known, *self._matching(case)] if verdict.failed else []
            self._record(Candidate(case), verdict, owners)

    def run_history(self, history: History) -> None:
        for finding, case in history.entries(self._subject.op, self.backend):
            if case.precision not in self._subject.precisions or self._matching(case):
                continue
            verdict = self.judge(case)
            count(self.result, verdict)
            # An unshrunk finding's trigger is a guess, and would claim the failures of other bugs.
            shrunk = finding.shrinking and finding.shrinking.finished
            if verdict.failed and verdict.signature == finding.signature and shrunk:
                self._grouper.add_earlier(verdict, finding)
            else:
                self._resolved.append(finding.id)
                self._failures += [(Candidate(case), verdict)] if verdict.failed else []

    @property
    def examples_left(self) -> int:
        return self._budget.examples - self._spent["judged"]

    @property
    def wants_more(self) -> bool:
        budget, spent = self._budget, self._spent
        return (
            self.examples_left > 0
            and spent["tries"] < budget.tries
            and spent["blocked"] < budget.blocked + spent["judged"]
        )

    def would_build(self, case: Case) -> bool:
        """Whether `offer` is likely to need the reference for this case."""
        return not (skip_reason(case, self.backend, self._info) or self._known_enough(case))

    def may_be_known(self, case: Case) -> bool:
        return bool(self._matching(case))

    def offer(
        self,
        rank: int,
        candidate: Candidate,
        prepared: Prepared | Verdict | None,
        verdict: Verdict | None,
    ) -> None:
        """`verdict` is given if the case was judged before its turn."""
        case = candidate.case
        if self._known_enough(case):
            return
        foreseen = self.foreseen_block(prepared)
        if foreseen and self._spent["foreseen"] >= self._budget.foreseen_blocked:
            count(self.result, Verdict(case, outcomes.BLOCKED, foreseen), rank)
            return
        verdict = verdict or self.judge(case, prepared)
        self._spent["tries"] += verdict.outcome != outcomes.SKIPPED
        self._spent["judged"] += verdict.outcome in outcomes.JUDGED
        if verdict.outcome == outcomes.BLOCKED:
            self._spent["foreseen" if foreseen else "blocked"] += 1
        self._record(candidate, verdict, self._matching(case), rank)

    def _matching(self, case: Case) -> list[_Known]:
        return [known for known in self._known if self._subject.matches(known.bug, case)]

    def _known_enough(self, case: Case) -> bool:
        return any(known.tried >= self._budget.known for known in self._matching(case))

    def foreseen_block(self, prepared: Prepared | Verdict | None) -> str | None:
        """Such a case can still show a build error or a crash, so a few of them are built."""
        if not isinstance(prepared, Prepared):
            return None
        job, blocked = prepared.job, self._info.blocked_dtypes
        dtypes = [array.dtype.name for array in job.case.feeds[0].values()]
        if all(dtype in blocked for dtype in job.output_dtypes.values()):
            dtypes += job.output_dtypes.values()
        return next((blocked[dtype] for dtype in dtypes if dtype in blocked), None)

    def _record(
        self,
        candidate: Candidate,
        verdict: Verdict,
        matching: list[_Known],
        rank: int | None = None,
    ) -> None:
        count(self.result, verdict, rank)
        if verdict.outcome == outcomes.PASS:
            self._grouper.saw_pass(verdict.case)
        for known in matching if rank is not None else ():
            known.tried += verdict.failed or verdict.outcome == outcomes.PASS
            if verdict.outcome == outcomes.PASS and known.passing_rank is None:
                known.passing_rank = rank
        if not verdict.failed:
            return
        owner = next((known for known in matching if known.bug.outcome == verdict.outcome), None)
        if owner is None:
            self._failures.append((candidate, verdict))
            return
        owner.failures += 1
        if rank is None or not owner.example:  # the pinned case, if it ran, is the one shown
            owner.example = verdict

    def group_failures(self, *, shrink: bool) -> None:
        """Drawn cases first, since only they can be shrunk; of those the smallest, for speed."""
        self._failures.sort(
            key=lambda pair: (
                pair[0].choices is not None,
                -sum(array.size for array in pair[0].case.feeds[0].values()),
            )
        )
        crashed = any(verdict.outcome == outcomes.CRASH for _, verdict in self._failures)
        if shrink and crashed and self._budget.shrink_seconds:
            self._lab.pool(self.backend).expect_crashes()
        while self._failures:
            self._grouper.add(*self._failures[-1], shrink=shrink)
            self._failures.pop()

    def report_into(self, report: OpReport) -> list[tuple[Finding, Case]]:
        """Add the result and the findings. Returns the new findings with their cases."""
        op, new = self._subject.op, []
        for group in self._grouper.groups:
            shrunk = group.shrunk
            finding, report.cases[finding.id] = make_finding(op, self.backend, shrunk.verdict)
            finding.count, finding.flaky = max(len(group.members), 1), shrunk.flaky
            finding.features = shrunk.evidence.smallest
            finding.trigger = self._grouper.trigger(group)
            finding.shrinking = shrunk.progress if shrunk.progress.seconds else None
            finding.known_bug_entry = known_bug_entry(finding, shrunk.verdict.case, self._versions)
            report.findings.append(finding)
            new.append((finding, shrunk.verdict.case))
        pool = self._subject.candidates.drawn  # if empty, an earlier round has reported the shares
        for known in self._known:
            bug = known.bug
            share = sum(self._subject.matches(bug, each.case) for each in pool) / max(len(pool), 1)
            self.result.known_bugs.append(
                KnownBugStatus(
                    cause=bug.cause, outcome=bug.outcome, share=round(share, 3), status=known.status
                )
            )
            if known.status == "too-wide":
                self.result.warnings.append(
                    f"the predicate of the known bug {bug.cause!r} is too wide: "
                    f"candidate {known.passing_rank} matches it and passes"
                )
            if known.example:
                finding, report.cases[finding.id] = make_finding(op, self.backend, known.example)
                finding.known, finding.cause, finding.count = True, bug.cause, known.failures
                report.findings.append(finding)
        report.ops.append(self.result)
        report.resolved += self._resolved
        return new
