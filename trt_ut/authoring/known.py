"""Known bugs, as op modules declare them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet

from ..core.case import Case
from ..core.outcomes import Outcome


@dataclass(frozen=True, kw_only=True)
class KnownBug:
    """A bug that does not fail the scan.

    `when` picks out the cases that have it. `case` is a case file that shows it, relative to the
    op module. `versions` maps names that `doctor` prints to specifiers, as in {"paddle": "<3"}.
    """

    backend: str | tuple[str, ...]
    outcome: str
    when: Callable[[Case], object]
    cause: str
    case: str
    versions: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        allowed = [each for each in Outcome if each.failure or each is Outcome.DECLINED]
        if self.outcome not in allowed:
            raise ValueError(f"a known bug's outcome is one of {', '.join(allowed)}")
        if not self.cause.strip():
            raise ValueError("a known bug needs a cause")
        for specifier in self.versions.values():
            SpecifierSet(specifier)


def backends_of(bug: KnownBug) -> tuple[str, ...]:
    return (bug.backend,) if isinstance(bug.backend, str) else bug.backend


def applies(bug: KnownBug, backend: str, versions: Mapping[str, str]) -> bool:
    return backend in backends_of(bug) and all(
        name in versions and SpecifierSet(specifier).contains(versions[name], prereleases=True)
        for name, specifier in bug.versions.items()
    )
