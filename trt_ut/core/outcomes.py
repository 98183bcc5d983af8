"""What can become of a case."""

from enum import Enum
from typing import NamedTuple


class Outcome(str, Enum):
    """docs/commands.md gives the meaning of each. It compares equal to its name in results.json."""

    PASS = "pass"
    MISMATCH = "mismatch"
    BUILD_ERROR = "build-error"
    RUN_ERROR = "run-error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    DECLINED = "declined"
    BLOCKED = "blocked"
    SKIPPED = "skipped"
    INVALID = "invalid"

    __str__ = str.__str__

    @property
    def judged(self) -> bool:
        return self not in (Outcome.DECLINED, Outcome.BLOCKED, Outcome.SKIPPED, Outcome.INVALID)

    @property
    def failure(self) -> bool:
        return self.judged and self is not Outcome.PASS


#: The error of a crash in which the allocator ended the process.
CORRUPT_MEMORY = "corrupt memory"
#: Wrong values are of two kinds, by what the backend gave: numbers, or NaN and infinities.
VALUES, FINITE, NON_FINITE = "values", "finite", "non-finite"
#: The kinds of difference, the gravest first.
KINDS = ("missing", "shape", NON_FINITE, FINITE, "input-changed", "dtype")


class Signature(NamedTuple):
    """How a case fails. An entry leaves open, as None, what it does not state."""

    outcome: Outcome
    stage: str | None = None
    kind: str | None = None  # of the difference
    error: str | None = None  # in general terms: the first error, or the wrong shape's form

    def covers(self, seen: "Signature") -> bool:
        if self.kind == VALUES and seen.kind in (FINITE, NON_FINITE):
            seen = seen._replace(kind=VALUES)
        return all(own in (None, other) for own, other in zip(self, seen, strict=True))

    @property
    def form(self) -> str:
        """Without the message, which two releases of a backend may word differently."""
        return "/".join(part or "" for part in self[:3])
