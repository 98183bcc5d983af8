"""Entries: the bugs that a module, a baseline or the history lists, and their files."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from .case import Case
from .errors import UsageError
from .files import load_case, read_json_text
from .outcomes import Fault, Outcome
from .results import decode, encode
from .trigger import Trigger

Versions = Mapping[str, str]
NOT_OF_THE_INSTALL = ("trt_ut", "numpy")  # versions that say nothing of what is under test
_SOURCE_BUILD = "0.0.0"
_WIDTH = 100


class Source(Enum):
    MODULE = "module"
    BASELINE = "baseline"
    HISTORY = "history"


@dataclass(frozen=True, kw_only=True)
class Entry:
    source: Source
    op: str
    backends: Sequence[str]
    fault: Fault
    when: Callable[[Case], object]  # a trigger, or a module's own function
    cause: str
    path: Path  # the file of its pinned case
    #: Specifiers of the installs that it applies to.
    versions: Versions = field(default_factory=dict)
    #: The installs that it was seen on, each by versions or specifiers.
    seen_on: Sequence[Versions] = ()
    flaky: bool = False
    inline_case: Case | None = None

    def pinned_case(self) -> Case:
        return self.inline_case or load_case(self.path)

    def applies(self, backend: str, install: Versions) -> bool:
        return backend in self.backends and all(
            name in install and _within(install[name], wanted)
            for name, wanted in self.versions.items()
        )

    def made_for(self, install: Versions) -> bool:
        """Whether it speaks of this very install, so that a pass there proves it wrong."""
        if not self.seen_on:
            return not any(install.get(name) == _SOURCE_BUILD for name in self.versions)
        return any(
            all(_within(install[name], wanted) for name, wanted in seen.items() if name in install)
            for seen in self.seen_on
        )


def _within(version: str, wanted: str) -> bool:
    try:
        return SpecifierSet(wanted).contains(version, prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return version == wanted


class BugJson(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The key `bug`, which makes a case file an entry. docs/formats.md describes each field."""

    op: str
    backends: Annotated[list[str], msgspec.Meta(min_length=1)]
    outcome: Outcome
    stage: str | None = None
    kind: str | None = None
    said: str | None = None
    cause: str = ""
    trigger: Trigger
    versions: dict[str, str] = {}
    seen_on: list[dict[str, str]] = []
    flaky: bool = False

    def __post_init__(self) -> None:
        if not (self.outcome.failure or self.outcome is Outcome.DECLINED):
            raise ValueError(f"a bug's outcome cannot be {self.outcome}")
        if self.trigger.requires is None:
            raise ValueError("the trigger lacks `requires`")

    def entry(self, source: Source, path: Path) -> Entry:
        told = [self.said or f"{self.kind or ''} {self.outcome}".strip(), self.trigger.statement]
        return Entry(
            source=source,
            op=self.op,
            backends=self.backends,
            fault=Fault(self.outcome, self.stage, self.kind, self.said),
            when=self.trigger,
            cause=self.cause or "; ".join(filter(None, told)),
            path=path,
            versions=self.versions,
            seen_on=self.seen_on,
            flaky=self.flaky,
        )


class _File(msgspec.Struct):
    bug: BugJson | None = None


def read_bug(path: Path) -> BugJson | None:
    """None for a plain case file."""
    try:
        return decode(read_json_text(path), _File).bug
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None


def entry_text(bug: BugJson, case_text: str) -> str:
    """The file of an entry, laid out so that a diff of it reads well."""
    case = json.loads(case_text)
    rest = {key: case[key] for key in case if key not in ("format", "bug", "expected")}
    return (
        _laid_out({"format": case.get("format", 1), "bug": json.loads(encode(bug)), **rest}) + "\n"
    )


def _laid_out(value: Any, indent: str = "") -> str:
    """On one line, if that is short or the value is a tensor or a flat list."""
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
