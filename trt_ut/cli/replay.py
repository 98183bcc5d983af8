"""`replay`: run case files. Known bugs do not apply, so a bug's own file fails."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from collections.abc import Mapping, Sequence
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
from ..engine.target import Target
from ..report.folder import FINDINGS, RESULTS, read_results
from ..report.terminal import Terminal
from ..run import run as run_targets
from ..targets.given import ReplayedCase


def run(options: Options, given: Namespace) -> int:
    options, terminal = replace(options, no_baseline=True), Terminal()
    files = case_files(given.paths, options.report)
    targets = [ReplayedCase(file, load_case(file)) for file in files]
    shown_by = _backends_that_showed(files)
    collector = run_targets(targets, options, terminal, partial(_show, terminal, shown_by))
    for replayed in collector.results.replayed:
        if replayed.outcome is Outcome.INVALID:
            raise UsageError(f"{replayed.file}: the case is invalid: {replayed.detail}")
    return collector.exit_code()


def _backends_that_showed(files: Sequence[Path]) -> dict[Path, Sequence[str]]:
    """As far as a file's report or its entry tells. The case runs even if those are damaged."""
    found: dict[Path, Sequence[str]] = {}
    for folder in {file.resolve().parent for file in files}:
        with contextlib.suppress(UsageError):
            findings = (
                read_results(folder.parent).every_finding() if folder.name == FINDINGS else []
            )
            found |= {
                folder.parent / each.case: [each.backend] for each in findings if each.backend
            }
    for file in files:
        with contextlib.suppress(UsageError):
            if file.is_file() and (entry := store.read_entry_json(file)):
                found[file.resolve()] = entry.backends
    return found


def _show(
    terminal: Terminal,
    shown_by: Mapping[Path, Sequence[str]],
    target: Target,
    report: OpReport,
    event: Event,
) -> None:
    if not isinstance(event, Judged):
        return
    name, verdict = event.backend, event.verdict
    outcome, detail, note = verdict.outcome, verdict.detail, verdict.case.note
    warnings, own = list(verdict.warnings), shown_by.get(target.path.resolve(), ())
    if own and not any(op.backend in own for op in report.ops):
        warnings.append(f"it failed on {own[0]}, which this run lacks: add --backend {own[0]}")
    report.replayed.append(
        Replayed(
            file=str(target.path),
            backend=name,
            outcome=outcome,
            detail=detail,
            note=note,
            warnings=warnings,
        )
    )
    where = f" on {name}" if len(report.ops) > 1 else ""
    terminal.say(f"{target.path}: {outcome}{where}" + (f": {detail}" if detail else ""))
    if culprit := verdict.culprit:
        what = "not known, as the reduction was cut short" if culprit.span else culprit.name
        terminal.say(f"    at fault: {what}")
    for line in verdict.log.splitlines()[:4] if outcome is Outcome.CRASH else ():
        terminal.say(f"    {line}")
    if name == report.ops[-1].backend:
        if note and note != f"{outcome}: {detail}":
            terminal.say(f"    note: {note}")
        for warning in warnings:
            terminal.say(f"    warning: {warning}", "yellow")


def _refuse_own_findings(files: Sequence[Path], report: str) -> None:
    findings = Path(report, FINDINGS).resolve()
    for file in files:
        if file.resolve().parent == findings:
            raise UsageError(
                f"--report {report}: the new report would replace the one that {file} "
                "belongs to. Choose another folder."
            )


def _files_in(folder: Path) -> list[Path]:
    """Its own case files, and those of the bugs below it. Other subfolders may hold any JSON."""
    files = store.case_files(folder)
    return [p for p in files if p.parent == folder or p.with_name(store.BUG_FILE).exists()]


def case_files(paths: Sequence[str], report: str | None) -> list[Path]:
    files = []
    for path in map(Path, paths):
        if path.parent == Path(FINDINGS) and not path.exists() and Path(path.name).is_file():
            path = Path(path.name)  # a page's command, run beside the file that was downloaded
        refuse_model(path)
        folder = path / FINDINGS if (path / RESULTS).is_file() else path
        found = _files_in(folder) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path}: the folder has no case file")
        files += found
    if report:
        _refuse_own_findings(files, report)
    return files
