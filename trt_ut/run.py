"""From targets and options to results, for the commands, the Python calls and the plugin."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from .bugs.history import History
from .core.options import Options
from .core.results import OpReport
from .engine.events import Event
from .engine.scan import Prepare, scan
from .engine.setup import settled
from .engine.target import Target
from .execute.executor import Executor
from .report.collector import Collector
from .report.recorder import Watch, record
from .report.terminal import Terminal, print_errors
from .workers.machine import Share, share_of_machine
from .workers.pool import HaltedError

_OUT_OF_TIME = "The time budget ended before the run did. Give a longer --time-budget for the rest."


def run(
    targets: Sequence[Target],
    options: Options,
    terminal: Terminal | None = None,
    watch: Callable[[Target, OpReport, Event], None] | None = None,
) -> Collector:
    """In this process. Each target gets one round, so a time budget is only a deadline."""
    options, ended = settled(options), False
    with reporting(options, terminal) as collector:
        scanner = Scanner(replace(options, time_budget=None), options.time_budget or math.inf)
        try:
            for target in targets:
                report = OpReport()
                try:
                    scanner.scan(target, report, partial(watch, target) if watch else None)
                except BaseException:
                    if any(op.outcomes for op in report.ops):  # bad input replaces no report
                        collector.add(report)
                    raise
                collector.add(report)
            ended = True
        finally:
            scanner.close()
            if scanner.stopped:
                results = collector.results
                (results.notes if results.ops else results.errors).append(_OUT_OF_TIME)
            if ended or collector.results.ops:
                collector.finish(complete=ended and not scanner.stopped)
    return collector


@contextlib.contextmanager
def reporting(
    options: Options, terminal: Terminal | None, began: float | None = None
) -> Iterator[Collector]:
    """Shows progress and then the summary, also of a run that Ctrl-C cuts short."""
    collector, ended = Collector(options, began), False
    try:
        with terminal or contextlib.nullcontext():
            yield collector
        ended = True
    finally:
        results = collector.results
        if terminal and (results.ops or (ended and not results.errors)):
            terminal.summary(results, collector.folder.path if collector.folder else None)
        if terminal:
            print_errors(results)


class Scanner:
    """The workers of one process, which start with the first target that it scans."""

    def __init__(
        self,
        options: Options,
        seconds_left: float,
        history: History | None = None,
        share: Callable[[], Share] = share_of_machine,
    ) -> None:
        self._options, self._history, self._share = options, history, share
        self._executor: Executor | None = None
        self.stopped = False
        # The time budget ends a scan as an interrupt does, and nothing else knows of it.
        self._timer = threading.Timer(max(seconds_left, 0), self.stop)
        self._timer.daemon = True
        if seconds_left < math.inf:
            self._timer.start()

    def stop(self) -> None:
        """From another thread: cut short the scan under way, and start no other."""
        self.stopped = True
        if self._executor:
            self._executor.halt()

    def scan(
        self,
        target: Target,
        report: OpReport,
        watch: Watch | None = None,
        round_number: int = 0,
        prepare: Prepare | None = None,
    ) -> None:
        """`report` holds the results so far even if an exception ends the scan."""
        if not self.stopped and self._executor is None:
            self._executor = Executor(self._options, self._share())
        if self.stopped or self._executor is None:
            return
        events = scan(target, self._executor, self._options, round_number, self._history, prepare)
        with contextlib.suppress(HaltedError):
            record(events, report, watch)

    def close(self) -> None:
        self._timer.cancel()
        if self._executor:
            self._executor.close()
