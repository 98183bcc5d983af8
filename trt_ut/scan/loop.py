"""The scan of one op: the same candidates, in step, on each backend."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from ..backends.reference import Prepared
from ..generate.candidates import Candidate
from ..report.model import OpReport
from ..workers.pool import OutOfTimeError
from .backend_scan import BackendScan
from .blame import blame
from .budget import Budget
from .history import History
from .lab import Lab
from .members import misspelt_attributes
from .subject import Subject
from .verdicts import Verdict

Progress = Callable[[str], None]


def scan_op(
    subject: Subject,
    lab: Lab,
    budget: Budget,
    report: OpReport,
    *,
    known_bugs: bool = True,
    history: History | None = None,
    deadline: float | None = None,
    progress: Progress = lambda _: None,
) -> None:
    """Scan into `report`, which holds the results so far even if an exception ends the scan."""
    report.machine = lab.facts()
    start, report.warm_at = time.monotonic(), time.time()
    scans = [
        BackendScan(subject, lab, backend, budget, deadline, known_bugs) for backend in lab.backends
    ]
    finished = False
    try:
        with contextlib.suppress(OutOfTimeError):
            for scan in scans:
                if history and budget.start == 0:
                    scan.run_history(history)
                if budget.pinned:
                    scan.run_pinned()
            if budget.start == 0 and subject.candidates.build:
                cases = [each.case for each in subject.candidates.first_pool()]
                scans[0].result.warnings += misspelt_attributes(cases, lab.describe)
            _run_candidates(subject, lab, budget, scans, progress)
            finished = True
            progress("grouping and shrinking")
            for scan in scans:
                scan.group_failures(shrink=True)
    finally:
        new = []
        for scan in scans:
            scan.group_failures(shrink=False)
            scan.result.cut_short = not finished
            scan.result.seconds = round((time.monotonic() - start) / len(scans), 2)
            scan.result.warnings += [subject.skip_reason] if subject.skip_reason else []
            new += scan.report_into(report)
    with contextlib.suppress(OutOfTimeError):
        for finding, case in new:
            for other in scans:
                if other.backend != finding.backend:
                    finding.elsewhere[other.backend] = other.judge(case).outcome
            finding.blame = blame({finding.backend: finding.outcome, **finding.elsewhere})


def _run_candidates(
    subject: Subject, lab: Lab, budget: Budget, scans: Sequence[BackendScan], progress: Progress
) -> None:
    """The reference works on the next candidate while the backends build this one."""
    ahead = ThreadPoolExecutor(1, "trt_ut-reference")

    def started() -> Iterator[tuple[int, Candidate, Future[Prepared | Verdict] | None]]:
        window = itertools.islice(enumerate(subject.candidates), budget.start, budget.stop)
        for rank, candidate in window:
            wanted = any(scan.would_build(candidate.case) for scan in scans)
            yield rank, candidate, ahead.submit(lab.prepare, candidate.case) if wanted else None

    try:
        queue = started()
        following = next(queue, None)
        while following and any(scan.wants_more for scan in scans):
            (rank, candidate, future), following = following, next(queue, None)
            with subject.blame():  # the module's recipes run when the feeds are first read
                prepared = future.result() if future else None
            for scan in scans:
                scan.offer(rank, candidate, prepared)
            progress(f"{sum(scans[0].result.outcomes.values())} cases")
    finally:
        ahead.shutdown(wait=False, cancel_futures=True)
