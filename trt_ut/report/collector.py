"""Gathers op reports into one result, and keeps the report folder current as they arrive."""

from __future__ import annotations

import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import EXIT_USAGE
from .folder import ReportFolder
from .merge import add_finding, add_op
from .model import OpReport, Results
from .verdict import verdict


class Collector:
    def __init__(self, folder: str | None, seed: int = 0, options: Any = None) -> None:
        self._start = time.monotonic()
        started = datetime.now(timezone.utc).isoformat(timespec="seconds")
        self.results = Results(seed=seed, options=options or {}, started=started, complete=False)
        self.results.versions["trt_ut"] = __version__
        self.usage_errors: list[str] = []
        self.folder = None if folder is None else ReportFolder(Path(folder))

    def expect(self, ops: list[str]) -> None:
        self.results.not_run = sorted(set(ops) - {op.op for op in self.results.ops})

    def add(self, report: OpReport) -> None:
        results, machine = self.results, report.machine
        if machine:
            results.backends = list(dict.fromkeys([*results.backends, *machine["backends"]]))
            results.backend = results.backends[0]
            results.versions.update(machine["versions"])
            results.notes = list(dict.fromkeys([*results.notes, *machine["notes"]]))
            results.gpu = results.gpu or machine["gpu"]
        if report.warm_at:
            after = round(time.monotonic() - self._start - (time.time() - report.warm_at), 2)
            results.warm_after = min(results.warm_after or after, after)
        if report.error and report.error not in results.errors:
            results.errors.append(report.error)
            self.usage_errors += [report.error] if report.error_code == EXIT_USAGE else []
        for op in report.ops:
            add_op(results, op)
            if op.op in results.not_run:
                results.not_run.remove(op.op)
        for finding in report.findings:
            if self.folder:
                self.folder.add_finding(finding, report.cases[finding.id])
            add_finding(results, finding)
        if self.folder and (report.ops or report.error):
            self.save()

    def save(self) -> None:
        self.results.seconds = round(time.monotonic() - self._start, 1)
        if self.folder:
            self.folder.save(self.results)

    def finish(self, *, complete: bool) -> None:
        self.results.complete = complete
        self.results.seconds = round(time.monotonic() - self._start, 1)
        if self.folder:
            self.folder.finish(self.results)

    def exit_code(self) -> int:
        return EXIT_USAGE if self.usage_errors else verdict(self.results)[0]
