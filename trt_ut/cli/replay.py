"""`replay`: run case files. Known bugs do not apply, so a bug's own file fails."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..bugs import store
from ..core.errors import UsageError
from ..core.files import load_case
from ..core.options import Options
from ..core.outcomes import Outcome
from ..core.results import OpReport, Replayed
from ..core.saved import refuse_model
from ..engine.events import Event, Judged
from ..engine.scan import check
from ..engine.setup import settled
from ..execute.executor import Executor
from ..report.collector import Collector
from ..report.folder import FINDINGS, RESULTS
from ..report.recorder import record
from ..report.terminal import Terminal, print_errors
from ..workers.machine import share_of_machine


def run(options: Options, given: Namespace) -> int:
    options = settled(replace(options, no_baseline=True))
    cases = [(file, load_case(file)) for file in case_files(given.paths, options.report)]
    collector = Collector(options.report, options={"require_judged": options.require_judged})
    results, terminal, complete = collector.results, Terminal(), False

    def show(file: Path, _: OpReport, event: Event) -> None:
        if not isinstance(event, Judged):
            return
        name, verdict = event.backend, event.verdict
        outcome, detail, note = verdict.outcome, verdict.detail, verdict.case.note
        results.replayed.append(
            Replayed(
                file=str(file),
                backend=name,
                outcome=outcome,
                detail=detail,
                note=note,
                warnings=verdict.warnings,
            )
        )
        where = f" on {name}" if len(executor.backends) > 1 else ""
        terminal.say(f"{file}: {outcome}{where}" + (f": {detail}" if detail else ""))
        if verdict.culprit:
            terminal.say(f"    at fault: {verdict.culprit.name}")
        for line in verdict.log.splitlines()[:4] if outcome is Outcome.CRASH else ():
            terminal.say(f"    {line}")
        if name == executor.backends[-1]:
            if note and note != f"{outcome}: {detail}":
                terminal.say(f"    note: {note}")
            for warning in verdict.warnings:
                terminal.say(f"    warning: {warning}", "yellow")

    with Executor(options, share_of_machine()) as executor:
        executor.machine()  # a backend that cannot start leaves no report
        try:
            for file, case in cases:
                report = OpReport()
                try:
                    record(check(case, executor, options.shrink_runs), report, partial(show, file))
                finally:
                    collector.add(report)
            complete = True
        finally:
            collector.finish(complete=complete)
    terminal.summary(results, collector.folder.path if collector.folder else None)
    print_errors(results)
    for replayed in results.replayed:
        if replayed.outcome is Outcome.INVALID:
            raise UsageError(f"{replayed.file}: the case is invalid: {replayed.detail}")
    return collector.exit_code()


def _refuse_own_findings(files: Sequence[Path], report: str) -> None:
    findings = Path(report, FINDINGS).resolve()
    for file in files:
        if file.resolve().parent == findings:
            raise UsageError(
                f"--report {report}: the new report would replace the one that {file} "
                "belongs to. Choose another folder."
            )


def case_files(paths: Sequence[str], report: str | None) -> list[Path]:
    files = []
    for path in map(Path, paths):
        if path.parent == Path(FINDINGS) and not path.exists() and Path(path.name).is_file():
            path = Path(path.name)  # a page's command, run beside the file that was downloaded
        refuse_model(path)
        folder = path / FINDINGS if (path / RESULTS).is_file() else path
        found = store.case_files(folder) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path}: the folder has no case file")
        files += found
    if report:
        _refuse_own_findings(files, report)
    return files
