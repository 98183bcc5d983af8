"""Gathers op reports into one result, and keeps the report folder current as they arrive."""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path

from ..bugs.fitting import fit
from ..core.errors import EXIT_USAGE, UsageError
from ..core.features import Features
from ..core.options import Options
from ..core.results import Finding, OpReport, OpResult, Results
from ..core.version import VERSION
from ..triage.causes import joined
from .folder import ReportFolder
from .merge import add_converters, add_findings, add_installs, add_op
from .verdict import verdict

_RECORDED_APART = ("report", "seed", "shard")


class Collector:
    def __init__(self, options: Options, began: float | None = None) -> None:
        self._start = time.monotonic() - (time.time() - began if began else 0)
        started = datetime.now(timezone.utc).isoformat(timespec="seconds")
        recorded = {k: v for k, v in asdict(options).items() if k not in _RECORDED_APART}
        self.results = Results(seed=options.seed, options=recorded, started=started, complete=False)
        if options.shard:
            self.results.shards = ["{}/{}".format(*options.shard)]
        self.results.versions["trt_ut"], self.results.id = VERSION, uuid.uuid4().hex
        self.usage_errors: list[str] = []
        self._findings: list[Finding] = []
        self._failed: dict[str, list[Features]] = {}  # by finding id
        self._passed: dict[tuple[str, str], list[Features]] = {}  # by op and backend
        self.folder = None if options.report is None else ReportFolder(Path(options.report))

    def expect(self, ops: list[str]) -> None:
        self.results.not_run = sorted(set(ops) - {op.op for op in self.results.ops})

    def add(self, report: OpReport) -> None:
        results, machine = self.results, report.machine
        if machine:
            results.backends = list(dict.fromkeys([*results.backends, *machine.backends]))
            results.versions.update(machine.versions)
            results.notes = list(dict.fromkeys([*results.notes, *machine.notes]))
            results.gpu = results.gpu or machine.gpu
            add_installs(results, machine)
            add_converters(results, machine.converters)
        if report.warm_at:
            after = round(time.monotonic() - self._start - (time.time() - report.warm_at), 2)
            results.warm_after = min(results.warm_after or after, after)
        if report.error:
            self._add_error(report.error, report.error_code)
        for op in report.ops:
            add_op(results, op)
            if op.op in results.not_run:
                results.not_run.remove(op.op)
        for name, failed in report.failed.items():
            self._failed.setdefault(name, []).extend(failed)
        for kept, dropped in add_findings(self._findings, report.findings):
            failed = self._failed.pop(dropped.id, [])
            self._failed.setdefault(kept.id, []).extend(failed)
        for op in report.ops:
            self._refit(op, report.passed.get(op.backend, []))
        results.replayed += report.replayed
        for name, text in report.harvest.items():
            with self._writing():
                results.harvest += [self.folder.add_harvested(name, text)] if self.folder else []
        if report.ops or report.error:
            self._write_files(report)

    def _write_files(self, report: OpReport) -> None:
        """Each finding is on record before its slower files are made."""
        findings = [f for f in self._findings if f.id in report.cases and not f.case]
        if findings:
            self.save()
        for finding in findings:
            with self._writing():
                if self.folder:
                    self.folder.add_case(finding, report.cases[finding.id])
                    self.folder.add_script(finding)
        self.save()

    def _refit(self, op: OpResult, passed: list[Features]) -> None:
        """A later round may pass, or fail, where an earlier one's trigger says otherwise."""
        key = (op.op, op.backend)
        later = key in self._passed
        self._passed.setdefault(key, []).extend(passed)
        for finding in self._findings if later else ():
            if (finding.op, finding.backend) == key and not finding.target and finding.trigger:
                fit(finding.trigger, self._failed[finding.id], self._passed[key], finding.count)

    def save(self) -> None:
        self.results.findings = joined(self._findings)
        self.results.seconds = round(time.monotonic() - self._start, 1)
        with self._writing():
            if self.folder and (self.results.ops or not self.folder.had_report):
                self.folder.save(self.results)

    def finish(self, *, complete: bool) -> None:
        results = self.results
        results.complete, results.findings = complete, joined(self._findings)
        results.seconds = round(time.monotonic() - self._start, 1)
        could_not_start = not results.ops and (results.errors or not complete)
        if self.folder and self.folder.had_report and could_not_start:
            note = f"Nothing ran, so the earlier report in {self.folder.path} is left as it was."
            results.errors.append(note)
            self.folder = None
        with self._writing():
            if self.folder:
                self.folder.finish(results)

    def _add_error(self, text: str, code: int) -> None:
        if text not in self.results.errors:
            self.results.errors.append(text)
            self.usage_errors += [text] if code == EXIT_USAGE else []

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """If the folder cannot be written, as on a full disk, the terminal still gets it all."""
        try:
            yield
        except UsageError as error:
            self._add_error(str(error), EXIT_USAGE)
            self.folder = None

    def exit_code(self) -> int:
        return EXIT_USAGE if self.usage_errors else verdict(self.results)[0]
