"""A baseline: the findings that a team has accepted, as a folder with a file for each entry."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from ..core.case import Case
from ..core.entry import NOT_OF_THE_INSTALL, BugJson, Entry, Source, entry_text, read_bug
from ..core.errors import UsageError
from ..core.features import CASE, features_of
from ..core.files import parse_case
from ..core.options import BASELINE, Options
from ..core.results import Finding
from ..core.trigger import Trigger


def folder_in_force(options: Options) -> str | None:
    """Its absolute path. Every entry is read, so that a damaged one stops the run at once."""
    folder = options.baseline or BASELINE
    if options.no_baseline or not (options.baseline or os.path.isdir(folder)):
        return None
    read_baseline(Path(folder))
    return os.path.abspath(folder)


def read_baseline(folder: Path) -> list[Entry]:
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such baseline folder. `trt_ut baseline accept` starts one.")
    entries = [_bug(path).entry(Source.BASELINE, path) for path in sorted(folder.rglob("*.json"))]
    for entry in entries:
        entry.pinned_case()
    return entries


@cache
def entries_by_op(folder: str) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in read_baseline(Path(folder)):
        found.setdefault(entry.op, []).append(entry)
    return found


def _bug(path: Path) -> BugJson:
    if bug := read_bug(path):
        return bug
    raise UsageError(f"{path}: not a baseline entry, as it has no key `bug`")


def accept(
    folder: Path, finding: Finding, case_text: str, versions: Mapping[str, str], cause: str
) -> tuple[Path, bool]:
    """Write a finding's entry. Returns its file, and whether that changed."""
    _, stage, kind, said = finding.fault
    bug = BugJson(
        op=finding.op,
        backends=[finding.backend],
        outcome=finding.outcome,
        stage=stage,
        kind=kind,
        said=said or None,
        trigger=_trigger(finding, parse_case(case_text)),
        flaky=finding.flaky,
    )
    path = folder / f"{re.sub('[^a-z0-9_-]', '_', finding.id)}.json"
    while path.exists() and replace(_bug(path), cause="", seen_on=[]) != bug:
        path = path.with_stem(f"{path.stem}_")  # one case can show two faults, or in two ways
    old = _bug(path) if path.exists() else bug
    install = {k: v for k, v in sorted(versions.items()) if k not in NOT_OF_THE_INSTALL}
    seen_on = sorted([each for each in old.seen_on if each != install] + [install], key=repr)
    new = replace(bug, cause=cause or old.cause, seen_on=seen_on)
    if new == old:
        return path, False
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        partial.write_text(entry_text(new, case_text), encoding="utf-8", errors="replace")
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    return path, True


def _trigger(finding: Finding, case: Case) -> Trigger:
    """A replay, or release 0.1, fitted none to the passing cases. Such an entry is for one case."""
    found = finding.trigger
    if found and found.requires is not None:
        return Trigger(statement=found.statement, requires=found.requires, unless=found.unless)
    return Trigger(statement="this case alone", requires={CASE: [features_of(case)[CASE]]})
