"""The progress bar and the closing table. When the output is piped, both are plain lines."""

from __future__ import annotations

import contextlib
import copy
import sys
import textwrap
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ..core.outcomes import Outcome
from ..core.results import OpReport, OpResult, Results
from .display import count, percent, some
from .folder import PAGE
from .text import (
    converter_reach,
    finding_text,
    fixed_bugs,
    flaky_bugs,
    installs,
    network_remarks,
    printable,
    same_files_warning,
)
from .verdict import findings_of, known_failures, op_status, problems, verdict, why_unjudged

_STYLES = {"passed": "green", "known": "yellow", "skipped": "cyan", "failed": "bold red"}
_FIRST_PAUSE, _LONGEST_PAUSE = 10.0, 300.0  # seconds between the lines of progress in a log


class _Log:
    """Progress where a line cannot be redrawn: the current step, at ever longer intervals."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._step, self._closed = say, "", threading.Event()
        self._thread = threading.Thread(target=self._tell, daemon=True)

    def step(self, text: str) -> None:
        first, self._step = not self._step, text
        if first:
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._step:
            self._thread.join()

    def _tell(self) -> None:
        start, seconds = time.monotonic(), 0.0
        while not self._closed.wait(min(max(_FIRST_PAUSE, seconds / 2), _LONGEST_PAUSE)):
            seconds = time.monotonic() - start
            with contextlib.suppress(OSError):  # the run's next line reports a closed pipe
                self._say(f"after {seconds:.0f} s: {self._step}")


class Terminal:
    def __init__(self, file: TextIO | None = None) -> None:
        file = file or sys.stdout
        width = None if file.isatty() else 200
        self._console = Console(file=file, markup=False, emoji=False, highlight=False, width=width)
        self._progress = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._progress.add_task("starting workers", total=None)
        self._warned, self._subject = False, ""
        self._log = _Log(self.say)

    def __enter__(self) -> Terminal:
        if self._console.is_terminal:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._log.close()
        if self._console.is_terminal:
            self._progress.stop()

    def about(self, subject: str) -> Terminal:
        """One whose lines begin with the subject."""
        other = copy.copy(self)
        other._subject = subject and f"{subject}, "
        return other

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(self._subject + text), style), soft_wrap=True)

    def expect(self, total: int) -> None:
        self._progress.update(self._task, total=total)

    def status(self, text: str) -> None:
        self._progress.update(self._task, description=printable(text))

    def step(self, text: str) -> None:
        """What is being done now."""
        (self.status if self._console.is_terminal else self._log.step)(self._subject + text)

    def tick(self) -> None:
        self._progress.advance(self._task)

    def advance(self, report: OpReport) -> None:
        self.tick()
        machine = None if self._warned else report.machine
        if machine and (warning := same_files_warning(machine.base, machine.backends)):
            self.say(warning, "bold yellow")
            self._warned = True
        show = self.status if self._console.is_terminal else self.say
        for op in report.ops:
            counts = ", ".join(f"{n} {outcome}" for outcome, n in op.outcomes.items())
            show(f"{op.op} on {op.backend}: {counts or 'no cases'} ({op.seconds:.1f} s)")

    def table(self, headers: list[str], rows: list[list[str]], left: int = 1) -> None:
        """The first `left` columns are text, and the rest numbers."""
        table = Table(box=box.SIMPLE_HEAD if self._console.is_terminal else None, pad_edge=False)
        for index, header in enumerate(headers):
            table.add_column(header, justify="left" if index < left else "right", overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell), _STYLES.get(cell, "")) for cell in row))
        with self._console.capture() as capture:
            self._console.print(table)
        lines = (line.rstrip() for line in capture.get().splitlines())
        print("\n".join(lines), file=self._console.file, flush=True)

    def summary(self, results: Results, folder: Path | None) -> None:
        if results.ops and not results.replayed:
            self.say("")
            self._op_table(results)
        for finding in results.findings:
            if not finding.known and not results.replayed:
                self.say("\n" + finding_text(finding, folder))
        self.say("")
        for op in results.ops if not results.replayed else ():
            self._remarks(op, results)
        for line in flaky_bugs(results):
            self.say(f"flaky: {line}", "yellow")
        for line in fixed_bugs(results):
            self.say(f"fixed: {line}", "green")
        if cut := sorted({op.op for op in results.ops if op.cut_short}):
            self.say(f"cut short: {', '.join(cut)}", "yellow")
        if results.not_run:
            self.say(f"not run: {some(results.not_run)}", "yellow")
        for note in results.notes:
            self.say(note, "yellow")
        for line in filter(None, (converter_reach(results), *installs(results))):
            self.say(line, "dim")
        if folder:
            self.say(f"report: {folder / PAGE}")
        code, sentence = verdict(results)
        self.say(f"{sentence} ({results.seconds:.1f} s)", "bold red" if code else "bold green")

    def _remarks(self, op: OpResult, results: Results) -> None:
        name = f"{op.op} on {op.backend}" if len(results.backends) > 1 else op.op
        for problem in problems(op):
            self.say(f"{name}: {problem}", "red")
        if reason := why_unjudged(op, results.every_finding()):
            self.say(f"{name}: {reason}", "cyan")
        if op.workaround:
            self.say(f"{name} passes in fp16 with this configuration:\n{op.workaround}", "cyan")
        if op.unstable:
            told = f"rounding decides {count(op.unstable, 'output element')}, which went unjudged"
            self.say(f"{name}: {told}", "dim")
        for remark in network_remarks(op):
            self.say(f"{name}: {remark}", "dim")
        if op.network_diff and not any(
            f.network_diff for f in findings_of(op, results.findings) if not f.known
        ):
            self.say(textwrap.indent(op.network_diff, "  "), "dim")
        for warning in op.warnings:
            if warning not in reason:
                self.say(f"{name}: {warning}", "yellow")

    def _op_table(self, results: Results) -> None:
        """A failing outcome's column counts new failures only."""
        several, findings = len(results.backends) > 1, results.every_finding()
        old = "pre-existing" if results.base else "known"
        counts = []
        for op in results.ops:
            known = known_failures(op, findings)
            own = Counter[str](networks=op.networks, engines=op.engines, compared=op.comparisons)
            own["changed"] = op.networks_changed or 0
            own.update(Counter(op.outcomes) - known)
            counts.append(own + Counter({old: known.total()}))
        totals = sum(counts, Counter[str]())
        passing, *others = Outcome
        shown = [key for key in ("networks", "changed") if totals[key]]
        shown += ["engines", "compared", *(k for k in (passing, old, *others) if totals[k])]
        masked = any(op.masked for op in results.ops)
        rows = [
            [op.op, *[op.backend] * several, op_status(op, findings)]
            + [str(own[key] or "") for key in shown]
            + [percent(op.masked) if op.masked else ""] * masked
            + [f"{max(op.tolerance_used.values()):.0%}" if op.tolerance_used else ""]
            for op, own in zip(results.ops, counts, strict=True)
        ]
        if len(rows) > 1:
            rows.append(["total", *[""] * (1 + several), *(str(totals[key]) for key in shown)])
        headers = [
            "op",
            *["backend"] * several,
            "status",
            *shown,
            *["masked"] * masked,
            "tol. used",
        ]
        self.table(headers, rows, left=2 + several)


def print_errors(results: Results) -> None:
    for error in results.errors:
        print(f"trt_ut: {error}", file=sys.stderr)
