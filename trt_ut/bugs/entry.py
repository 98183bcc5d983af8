"""An entry: one way in which a listed bug shows in one op."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from ..core.case import Case
from ..core.files import parse_case, read_json_text
from ..core.outcomes import Signature
from ..core.results import Aside, Finding
from .upgrade import upgrade_entry

Versions = Mapping[str, str]
EVERY_OP = "*"  # of a bug in code that all converters share, or in any graph
NOT_OF_THE_INSTALL = ("trt_ut", "numpy")  # versions that say nothing of what is under test
_SOURCE_BUILD = "0.0.0"


class Source(Enum):
    LISTED = "listed"  # in a built-in store, or by an op module
    BASELINE = "baseline"
    HISTORY = "history"


@dataclass(frozen=True, kw_only=True)
class Entry:
    source: Source
    bug: str  # its id
    cause: str
    op: str
    backends: Sequence[str]
    signature: Signature
    when: Callable[[Case], object]  # a trigger, or an op module's own function
    path: Path  # the file of its pinned case
    #: Specifiers of the installs that it applies to.
    versions: Versions = field(default_factory=dict)
    #: The installs that it was seen on, each by versions or specifiers.
    seen_on: Sequence[Versions] = ()
    flaky: bool = False
    aside: Aside = ""

    def pinned_case(self) -> Case:
        return parse_case(upgrade_entry(read_json_text(self.path)), str(self.path))

    def name(self, finding: Finding) -> None:
        finding.bug, finding.cause, finding.aside = self.bug, self.cause, self.aside

    def applies(self, backend: str, install: Versions) -> bool:
        known = self.versions.keys() <= install.keys()
        return backend in self.backends and known and self.allows(install)

    def allows(self, install: Versions) -> bool:
        """Whether none of these versions rules it out."""
        return _meets(install, self.versions)

    def made_for(self, install: Versions) -> bool:
        """Whether it speaks of this very install, so that a pass there proves it wrong."""
        if not self.seen_on:
            return not any(install.get(name) == _SOURCE_BUILD for name in self.versions)
        return any(_meets(install, seen) for seen in self.seen_on)


def _meets(install: Versions, wanted: Versions) -> bool:
    return all(_within(install[name], each) for name, each in wanted.items() if name in install)


def _within(version: str, wanted: str) -> bool:
    try:
        return SpecifierSet(wanted).contains(version, prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return version == wanted
