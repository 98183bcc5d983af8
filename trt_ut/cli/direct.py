"""Scans that run in the command's own process."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict

from ..core.options import Options
from ..core.results import OpReport
from ..engine.scan import Events
from ..execute.executor import Executor
from ..report.collector import Collector
from ..report.recorder import record
from ..report.terminal import Terminal, print_errors
from ..workers.machine import share_of_machine

#: It is given the workers, a way to show progress, and a way to print a line.
Scan = Callable[[Executor, Callable[[str], None], Callable[[str], None]], Events]


def run_directly(options: Options, scans: Iterable[Scan]) -> Collector:
    """Writes the report and prints the summary, also of a run that Ctrl-C cuts short."""
    recorded = {k: v for k, v in asdict(options).items() if k not in ("report", "seed")}
    collector, terminal = Collector(options.report, options.seed, recorded), Terminal()
    complete = False
    try:
        with Executor(options, share_of_machine()) as executor, terminal:
            executor.machine()  # a backend that cannot start leaves no report
            for scan in scans:
                report = OpReport()
                try:
                    record(scan(executor, terminal.step, terminal.say), report)
                finally:
                    if any(op.outcomes for op in report.ops):  # bad input replaces no report
                        collector.add(report)
            complete = True
    finally:
        if complete or collector.results.ops:
            collector.finish(complete=complete)
            terminal.summary(collector.results, collector.folder.path if collector.folder else None)
            print_errors(collector.results)
    return collector
