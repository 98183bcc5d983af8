"""A store: a folder of bugs, as the built-in lists, a baseline and the history each are.

A bug is a folder with `bug.json` and a file for each entry. An entry's file that lies anywhere else
is a bug by itself. docs/formats.md describes both files.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from ..core.errors import UsageError
from ..core.features import Feature
from ..core.files import file_name, read_json_text, shipped_folder, write_whole
from ..core.outcomes import Outcome, Signature
from ..core.results import Aside, Finding, decode, encode
from ..core.trigger import Trigger
from .entry import EVERY_OP, Entry, Source
from .upgrade import upgrade_entry

T = TypeVar("T")
BUG_FILE = "bug.json"
_WIDTH = 100


class BugJson(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    cause: str = ""
    aside: Aside = ""
    seen_on: list[dict[str, str]] = []


class EntryJson(BugJson, kw_only=True):
    """The key `bug`, which makes a case file an entry. It may override what its bug says."""

    op: str
    backends: Annotated[list[str], msgspec.Meta(min_length=1)]
    versions: dict[str, str] = {}
    outcome: Outcome
    stage: str | None = None
    kind: str | None = None
    error: str | None = None
    flaky: bool = False
    trigger: Trigger

    def __post_init__(self) -> None:
        if not (self.outcome.failure or self.outcome is Outcome.DECLINED):
            raise ValueError(f"a bug's outcome cannot be {self.outcome}")
        if self.trigger.requires is None:
            raise ValueError("the trigger lacks `requires`")

    @classmethod
    def of(cls, finding: Finding, trigger: Trigger) -> EntryJson:
        outcome, stage, kind, error = finding.signature
        return cls(
            op=finding.op,
            backends=[finding.backend],
            outcome=outcome,
            stage=stage,
            kind=kind,
            error=error or None,
            flaky=finding.flaky,
            trigger=trigger,
        )


class _File(msgspec.Struct):
    bug: EntryJson | None = None


def case_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*.json")) if path.name != BUG_FILE]


def read_bug(path: Path) -> BugJson:
    return _decoded(path, read_json_text(path), BugJson)


def read_entry_json(path: Path) -> EntryJson | None:
    """None for a plain case file."""
    return _decoded(path, upgrade_entry(read_json_text(path)), _File).bug


def _decoded(path: Path, text: str, kind: type[T]) -> T:
    try:
        return decode(text, kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None


def read_entry(path: Path, source: Source) -> Entry | None:
    if not (own := read_entry_json(path)):
        return None
    in_a_bug = path.with_name(BUG_FILE).is_file()
    bug = read_bug(path.with_name(BUG_FILE)) if in_a_bug else own
    told = [own.error or f"{own.kind or ''} {own.outcome}".strip(), own.trigger.condition]
    return Entry(
        source=source,
        bug=path.parent.name if in_a_bug else path.stem,
        cause=own.cause or bug.cause or "; ".join(filter(None, told)),
        op=own.op,
        backends=own.backends,
        signature=Signature(own.outcome, own.stage, own.kind, own.error),
        when=own.trigger,
        path=path,
        versions=own.versions,
        seen_on=own.seen_on or bug.seen_on,
        flaky=own.flaky,
        aside=own.aside or bug.aside,
    )


@cache
def read_store(folder: Path, source: Source) -> list[Entry]:
    """Once for each process. Plain case files are passed over."""
    return [entry for path in case_files(folder) if (entry := read_entry(path, source))]


def entries_of(op: str, entries: Iterable[Entry]) -> list[Entry]:
    """Of an op, a pass, or several ops such as `conv2d+relu`; last, those of every op."""
    own = (entry for entry in entries if {op, EVERY_OP}.intersection(ops_of(entry)))
    return sorted(own, key=lambda entry: entry.op == EVERY_OP)


def ops_of(entry: Entry) -> Sequence[str]:
    """The trigger of an entry for every op may name those that share the faulty converter."""
    if entry.op == EVERY_OP and isinstance(entry.when, Trigger):
        return (entry.when.requires or {}).get(Feature("program"), [EVERY_OP])
    return [entry.op]


def built_in_folder() -> Path:
    return shipped_folder("known_bugs")


@cache
def _built_in_files() -> list[Path]:
    return case_files(built_in_folder())


@cache
def built_in_entries(op: str) -> list[Entry]:
    """Their files' names begin with the op's, so that a scan of one op reads no others."""
    starts = (file_name(op.partition("+")[0]), "every-op")
    paths = (path for path in _built_in_files() if path.name.startswith(starts))
    return entries_of(op, filter(None, (read_entry(path, Source.LISTED) for path in paths)))


def write_bug(path: Path, bug: BugJson) -> None:
    _write(path, json.loads(encode(bug)))


def write_entry(path: Path, entry: EntryJson, case_text: str) -> None:
    case = json.loads(case_text)
    rest = {key: case[key] for key in case if key not in ("format", "bug", "expected")}
    _write(path, {"format": case.get("format", 1), "bug": json.loads(encode(entry)), **rest})


def _write(path: Path, document: dict[str, Any]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, f"{_laid_out(document)}\n".encode(errors="replace"))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def _laid_out(value: Any, indent: str = "") -> str:
    """For a diff that reads well: on one line if that is short, or for a tensor or a flat list."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(indent + line) <= _WIDTH:
        return line
    if isinstance(value, dict) and "data" not in value:
        rows = [
            f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items()
        ]
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    if isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return line
