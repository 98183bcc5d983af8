"""Scans that run in the command's own process."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict

from ..core.options import Options
from ..core.results import OpReport
from ..engine.events import Progress
from ..engine.scan import Events
from ..execute.executor import Executor
from ..report.collector import Collector
from ..report.recorder import record
from ..report.terminal import Terminal, print_errors
from ..workers.machine import share_of_machine


def run_directly(options: Options, scans: Iterable[Callable[[Executor], Events]]) -> Collector:
    """Writes the report, and prints the summary."""
    recorded = {k: v for k, v in asdict(options).items() if k not in ("report", "seed")}
    collector, terminal = Collector(options.report, options.seed, recorded), Terminal()
    complete = False

    def show(_: OpReport, event: object) -> None:
        if isinstance(event, Progress):
            (terminal.say if event.lasting else terminal.step)(event.text)

    with Executor(options, share_of_machine()) as executor, terminal:
        executor.machine()  # a backend that cannot start leaves no report
        try:
            for scan in scans:
                report = OpReport()
                try:
                    record(scan(executor), report, show)
                finally:
                    collector.add(report)
            complete = True
        finally:
            collector.finish(complete=complete)
    terminal.summary(collector.results, collector.folder.path if collector.folder else None)
    print_errors(collector.results)
    return collector
