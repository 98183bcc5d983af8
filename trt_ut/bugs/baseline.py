"""A baseline: the store of the findings that a team has accepted."""

from __future__ import annotations

import os
from pathlib import Path

from msgspec.structs import replace

from ..core.errors import UsageError
from ..core.features import CASE, features_of
from ..core.files import file_name, parse_case, read_json_text
from ..core.options import BASELINE, Options
from ..core.outcomes import CORRUPT_MEMORY
from ..core.results import Finding
from ..core.trigger import Trigger
from .entry import NOT_OF_THE_INSTALL, Entry, Source, Versions
from .store import (
    BUG_FILE,
    BugJson,
    EntryJson,
    case_files,
    read_bug,
    read_entry,
    read_entry_json,
    write_bug,
    write_entry,
)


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
    entries = []
    for path in case_files(folder):
        if not (entry := read_entry(path, Source.BASELINE)):
            raise UsageError(f"{path}: not a baseline entry, as it has no key `bug`")
        entry.pinned_case()
        entries.append(entry)
    return entries


def accept(
    folder: Path, finding: Finding, case_text: str, versions: Versions, cause: str, bug: str = ""
) -> tuple[Path, bool]:
    """Write a finding's entry into the bug of that id. Returns its file, and whether it is news."""
    entry = EntryJson.of(finding, _trigger(finding, case_text))
    name = file_name(finding.id)
    earlier = (
        path for path in folder.rglob(f"{name}*.json") if _lists(path, finding, entry.trigger)
    )
    if not (path := next(earlier, None)):
        path = folder / file_name(bug or finding.id) / f"{name}.json"
        while path.exists():  # one case can show two faults, or in two ways
            path = path.with_stem(f"{path.stem}_")
        if not path.with_name(BUG_FILE).exists():
            write_bug(path.with_name(BUG_FILE), BugJson())
        write_entry(path, entry, case_text)
        _add_to_its_bug(path, versions, cause)
        return path, True
    return path, _add_to_its_bug(path, versions, cause)


def _lists(path: Path, finding: Finding, trigger: Trigger) -> bool:
    stored = read_entry(path, Source.BASELINE)
    if not (stored and isinstance(stored.when, Trigger) and stored.when.bare() == trigger.bare()):
        return False
    alike = stored.signature.covers(finding.signature) and stored.flaky == finding.flaky
    return alike and stored.op == finding.op and finding.backend in stored.backends


def _add_to_its_bug(path: Path, versions: Versions, cause: str) -> bool:
    """Whether the install or the cause was new to it."""
    file = path.with_name(BUG_FILE)
    old = read_bug(file) if file.exists() else read_entry_json(path)
    assert old
    install = {k: v for k, v in sorted(versions.items()) if k not in NOT_OF_THE_INSTALL}
    seen_on = sorted([each for each in old.seen_on if each != install] + [install], key=repr)
    if (new := replace(old, cause=cause or old.cause, seen_on=seen_on)) == old:
        return False
    if isinstance(new, EntryJson):
        write_entry(path, new, read_json_text(path))
    else:
        write_bug(file, new)
    return True


def _trigger(finding: Finding, case_text: str) -> Trigger:
    """One that is missing, as a replay's is, or that would excuse too much, names single cases."""
    found = finding.trigger or Trigger()
    some_pass = found.unless and not finding.flaky
    too_wide = not found.condition and (some_pass or finding.error == CORRUPT_MEMORY)
    if found.requires is not None and not too_wide:
        return replace(found.bare(), statement=found.statement)
    own = features_of(parse_case(case_text))[CASE]
    return Trigger(requires={CASE: sorted({own, *found.cases})}, statement=found.statement)


def remove(entry: Path) -> None:
    """A bug goes with its last entry."""
    try:
        entry.unlink()
        if [each.name for each in entry.parent.iterdir()] == [BUG_FILE]:
            entry.with_name(BUG_FILE).unlink()
            entry.parent.rmdir()
    except OSError as error:
        raise UsageError(f"{entry}: {error.strerror}") from None
