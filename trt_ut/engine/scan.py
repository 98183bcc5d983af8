"""The scan of one op: the same candidates, in step, on each backend."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Sequence

from ..authoring.mistakes import misspelt_attributes
from ..core.results import OpReport
from ..execute.executor import Lab
from ..targets.op_module import Subject
from ..triage.attribution import blame
from ..triage.history import History
from ..workers.pool import OutOfTimeError
from .backend_scan import BackendScan
from .budget import Budget
from .lanes import in_turn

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
            if budget.start == 0 and subject.candidates.build:
                cases = [each.case for each in subject.candidates.first_pool()]
                scans[0].result.warnings += misspelt_attributes(cases, lab.describe)
            _run_candidates(subject, lab, budget, scans, progress)
            # Last, since many of them kill a worker, and a spare takes a while to start.
            for scan in scans if budget.pinned else ():
                scan.run_pinned()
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
    with contextlib.closing(in_turn(subject, lab, budget, scans)) as candidates:
        for rank, candidate, done in candidates:
            for scan in scans:
                scan.offer(rank, candidate, done.prepared, done.verdicts.get(scan.backend))
            progress(f"{sum(scans[0].result.outcomes.values())} cases")
