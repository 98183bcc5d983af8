"""`baseline`: accept a report's findings, list the entries, and prune those that are fixed."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..bugs.baseline import accept, read_baseline, remove
from ..bugs.entry import Entry
from ..core.errors import EXIT_OK, EXIT_UNAVAILABLE, TrtUtError, UsageError
from ..core.options import BASELINE, Options
from ..core.outcomes import Outcome
from ..core.results import Finding, Results
from ..engine.setup import settled
from ..execute.executor import Executor
from ..report.display import count
from ..report.folder import read_run
from ..report.terminal import Terminal
from ..workers.machine import share_of_machine

_PASSES_TO_PRUNE = 3


def run(options: Options, given: Namespace) -> int:
    folder = Path(options.baseline or BASELINE)
    if given.action == "accept":
        if not given.paths:
            raise UsageError("baseline accept: give the report folder, such as trt-ut-report")
        return _accept(folder, Path(given.paths[0]), given.paths[1:], given.cause)
    if given.paths or given.cause:
        raise UsageError(f"baseline {given.action} takes no report, id or --cause")
    entries = read_baseline(folder)
    return _list(entries) if given.action == "list" else _prune(entries, settled(options))


def _accept(folder: Path, report: Path, ids: list[str], cause: str) -> int:
    results, texts = read_run(report)
    if folder.is_dir():
        read_baseline(folder)  # a damaged entry stops it before anything is written
    say, written, cause = Terminal().say, 0, cause.strip()
    bugs = {other.id: first.id for first in results.findings for other in first.others}
    for finding in _chosen(results, ids):
        if id(finding) not in texts:
            raise UsageError(f"{finding.id}: its run was stopped before its case file was written")
        text, bug = texts[id(finding)], bugs.get(finding.id, "")
        path, changed = accept(folder, finding, text, results.versions, cause, bug)
        written += changed
        say(f"{path}: {'accepted' if changed else 'there already'}")
    say(f"{count(written, 'file')} written in {folder}." if written else "Nothing new to accept.")
    return EXIT_OK


def _chosen(results: Results, ids: list[str]) -> list[Finding]:
    """A finding's id stands for its others too."""
    new = [each for each in results.every_finding() if not each.known]
    others = {f.id: [other.id for other in f.others] for f in results.findings}
    for name in ids:
        if name not in [each.id for each in new]:
            known = name in [each.id for each in results.every_finding()]
            raise UsageError(
                f"{name}: " + ("it is not new" if known else "the report has no such id")
            )
    wanted = {each for name in ids for each in (name, *others.get(name, ()))}
    return [each for each in new if each.id in wanted or not ids]


def _list(entries: list[Entry]) -> int:
    say = Terminal().say
    for entry in entries:
        flaky = ", flaky" if entry.flaky else ""
        say(
            f"{entry.path}: {entry.signature.outcome} on {', '.join(entry.backends)}{flaky}", "bold"
        )
        say(f"  {entry.cause}")
        for install in entry.seen_on:
            say("  seen on " + ", ".join(map(" ".join, install.items())), "dim")
    say(f"{len(entries)} {'entry' if len(entries) == 1 else 'entries'}")
    return EXIT_OK


def _prune(entries: list[Entry], options: Options) -> int:
    """An entry goes if its case passes, several times over, on each of its backends."""
    say, code = Terminal().say, EXIT_OK
    cases = {entry.path: entry.pinned_case() for entry in entries if not entry.flaky}
    for backend in sorted({name for entry in entries for name in entry.backends}):
        own = [entry.path for entry in entries if backend in entry.backends and entry.path in cases]
        try:
            with Executor(replace(options, backend=(backend,)), share_of_machine()) as executor:
                for path in own:
                    runs = (executor.judge(cases[path], backend) for _ in range(_PASSES_TO_PRUNE))
                    if not all(verdict.outcome is Outcome.PASS for verdict in runs):
                        del cases[path]
        except TrtUtError as error:
            say(f"The entries of {backend} are kept, unchecked: {error}", "yellow")
            cases, code = {path: cases[path] for path in cases if path not in own}, EXIT_UNAVAILABLE
    for path in cases:
        remove(path)
        say(f"{path}: fixed, and removed")
    say(f"{len(cases)} removed, {len(entries) - len(cases)} kept.")
    return code
