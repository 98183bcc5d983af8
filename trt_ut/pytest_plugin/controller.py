"""The plugin of the process that gathers the op reports, from itself or from xdist workers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from ..authoring.loading import suite_modules
from ..backends.paddle.pir.source import is_source
from ..bugs.history import History
from ..core.errors import EXIT_UNAVAILABLE, EXIT_USAGE
from ..core.outcomes import Outcome
from ..core.pir import ops_reaching
from ..core.results import OpReport, decode
from ..report.collector import Collector
from ..report.display import some
from ..report.folder import PAGE
from ..report.terminal import Terminal
from ..report.text import failure_text, fixed_bugs, installs, same_files_warning
from ..report.verdict import unjudged, unjudged_lines, verdict
from ..targets.converters import changed_converters, gaps
from ..targets.names import meanings
from .node_ids import op_and_round
from .rankings import RankingRelay
from .schedule import Schedule
from .settings import SETTINGS, Settings

CONTROLLER = pytest.StashKey["Controller"]()


def controller(config: pytest.Config) -> Controller:
    """It is made on first need."""
    if CONTROLLER not in config.stash:
        Controller(config.stash[SETTINGS]).attach(config)
    return config.stash[CONTROLLER]


def _expected_to_fail(report: OpReport, reason: str) -> None:
    """The mark stands for a known bug that covers the whole op."""
    for finding in report.findings:
        if not finding.known:
            finding.status, finding.bug = "known", f"xfail-{finding.row}"
            finding.cause = f"{finding.row} is marked xfail" + (reason and f": {reason}")
    for op in report.ops:
        op.xfail = True


class Controller:
    def __init__(
        self,
        settings: Settings,
        terminal: Terminal | None = None,
        collector: Collector | None = None,
    ) -> None:
        self._options = options = settings.options
        self._terminal = terminal
        self._history = None if options.no_history else History(Path.cwd())
        self.collector = collector or Collector(options, settings.began)
        self._schedule = Schedule(settings)
        self._unavailable = False
        self._expired = 0
        self.collected = 0
        self.interrupted = False
        #: The converters that a gate answers for, and the ops of the user's own modules.
        self.changed: set[str] = set()
        self.modules: set[str] = set()

    def attach(self, config: pytest.Config) -> None:
        config.stash[CONTROLLER] = self
        rounds = [self._schedule, RankingRelay()] if self._options.time_budget else []
        for plugin in (self, *rounds):
            config.pluginmanager.register(plugin)

    def expect(self, node_ids: Sequence[str]) -> None:
        ops = [found[0] for node in node_ids if (found := op_and_round(node))]
        self.collected = len(ops)
        self.collector.expect(ops)
        if ops:
            self.collector.save()
        if self._terminal:
            self._terminal.expect(len(ops))

    def show_progress(self, report: OpReport, _: object) -> None:
        if self._terminal:
            first = report.ops[0]
            self._terminal.status(f"{first.op}: {sum(first.outcomes.values())} cases")

    def add(self, report: OpReport) -> None:
        if self._history:
            self._history.update(report)
        if self._terminal:
            self._terminal.advance(report)
        self.collector.add(report)

    def receive(self, test: Any) -> None:
        report = decode(test.trt_ut, OpReport)
        del test.trt_ut  # pytest keeps its reports to the end
        if test.skipped and hasattr(test, "wasxfail"):
            _expected_to_fail(report, test.wasxfail)
        if test.failed and test.longreprtext.startswith("[XPASS(strict)]"):
            report.ops[0].problems.append("it is marked xfail(strict=True), and did not fail")
        self.add(report)
        self._schedule.record(test.nodeid, sum(op.seconds for op in report.ops))
        self._unavailable |= report.error_code == EXIT_UNAVAILABLE
        self._expired += not report.ops and not report.error
        if test.failed and any(not each.known for each in report.findings):
            folder = self.collector.folder
            hint = "" if folder else "\n\nPass --trt-report DIR for case files, scripts and a page."
            test.longrepr = failure_text(report, folder.path if folder else None) + hint
        elif test.failed and not failure_text(report, None):
            self.collector.add(OpReport(error=f"{test.nodeid}: {test.longreprtext}"))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and self._terminal:  # which shows none of pytest's own output
            cause = report.longreprtext.strip().splitlines()[-1].removeprefix("E").strip()
            self.collector.add(OpReport(error=f"{report.nodeid}: {cause}", error_code=EXIT_USAGE))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.expect(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self.collector.add(OpReport(error=f"the xdist worker died while it ran {crashitem}"))

    def pytest_internalerror(self, excrepr: object) -> None:
        cause = str(excrepr).strip().splitlines()[-1]
        self.collector.add(OpReport(error=f"pytest stopped: {cause}"))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist also stop a run with subclasses of KeyboardInterrupt.
        by_user = excinfo.type is KeyboardInterrupt or "keyboard-interrupt" in str(excinfo.value)
        self.interrupted |= by_user

    @pytest.hookimpl(tryfirst=True)  # before the JUnit file is written
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        results = self.collector.results
        cut = self._expired or self._schedule.dropped or any(op.cut_short for op in results.ops)
        if cut and self._options.time_budget and not self.interrupted:
            tried = [len(op.tried) for op in results.ops if op.tried]
            without = {op.op for op in results.ops if not op.tried} | set(results.not_run)
            parts = [f"ops had {min(tried)} to {max(tried)} candidates each"] if tried else []
            parts += [f"{len(without)} had none"] if without else []
            results.notes.append(f"The time budget ended the scan: {', and '.join(parts)}.")
        aborted = exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        stopped = aborted or self.interrupted or bool(cut and not self._options.time_budget)
        chosen = {op.op for op in results.ops} | set(results.not_run)
        results.notes += meanings(chosen, self._options)
        lacks_module = bool(chosen) and self._answer_for_changes(chosen)
        if results.ops or results.errors or self.collected:
            self.collector.finish(complete=self._unavailable or not stopped)
        only_scans = session.testscollected == self.collected or not self.collected
        nothing = self.collected and not any(op.outcomes.get(Outcome.PASS) for op in results.ops)
        if exitstatus == pytest.ExitCode.OK and self.collector.usage_errors:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif exitstatus == pytest.ExitCode.OK and lacks_module:
            session.exitstatus = EXIT_UNAVAILABLE
        elif exitstatus == pytest.ExitCode.OK and nothing and only_scans:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED  # never an empty pass
        elif (
            exitstatus == pytest.ExitCode.OK
            and self._options.require_judged
            and (unjudged(results) or unjudged_lines(results))
        ):
            session.exitstatus = EXIT_UNAVAILABLE
        self._add_junit_properties(session.config)

    def _answer_for_changes(self, chosen: set[str]) -> bool:
        """Name each changed converter that the run left out. True if one needs an op module."""
        options, notes, changed = self._options, self.collector.results.notes, set(self.changed)
        if options.paddle_source and options.against and is_source(Path(options.against)):
            changed |= changed_converters(Path(options.paddle_source), Path(options.against))
        if not changed:
            return False
        modules = {*suite_modules(), *self.modules, *chosen}
        left_out = sorted(ops_reaching(changed, modules) - chosen)
        if left_out and not (options.shard or options.graphs):
            notes.append(f"The change also touches {some(left_out, 6)}, which this run left out.")
        lacking = gaps(changed, options.paddle_source, modules)
        for gap in lacking:
            if gap.fails:
                self.collector.add(OpReport(error=str(gap), error_code=EXIT_UNAVAILABLE))
            else:
                notes.append(str(gap))
        return any(gap.fails for gap in lacking)

    def _add_junit_properties(self, config: pytest.Config) -> None:
        """Not through pytest's fixture for this, which does nothing under xdist."""
        results = self.collector.results
        properties = [
            ("seed", str(results.seed)),
            ("backends", ", ".join(results.backends)),
            *results.versions.items(),
            *((f"base {k}", v) for k, v in (results.base.versions if results.base else {}).items()),
            *(("note", note) for note in results.notes),
            ("verdict", verdict(results)[1]),
        ]
        for plugin in config.pluginmanager.get_plugins():
            for name, value in properties if hasattr(plugin, "add_global_property") else ():
                plugin.add_global_property(f"trt_ut {name}", value)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        results, folder = self.collector.results, self.collector.folder
        if self._terminal or not results.ops:
            return
        terminalreporter.section("trt_ut")
        lines = [same_files_warning(results.base, results.backends)]
        lines += [f"{op.op}: {warning}" for op in results.ops for warning in op.warnings]
        lines += [f"fixed: {line}" for line in fixed_bugs(results)]
        lines += [*results.errors, *results.notes, *installs(results)]
        lines += [f"report: {folder.path / PAGE}"] if folder else []
        for line in filter(None, (*lines, verdict(results)[1])):
            terminalreporter.line(line)
