"""What one case came to on one backend."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .case import Arrays, Case
from .conversion import Conversion
from .outcomes import Outcome, Signature
from .results import Culprit, Difference

#: A module's own comparison of actual with expected outputs. It returns its objection, if any.
Check = Callable[[Arrays, Arrays], str | None]


@dataclass
class Verdict:
    """An outcome and its evidence."""

    case: Case = field(repr=False)
    outcome: Outcome
    detail: str = ""
    stage: str = ""
    feed: int = 0
    log: str = ""
    difference: Difference | None = None
    differences: list[Difference] = field(default_factory=list, repr=False)  # the gravest first
    built: bool = False
    comparisons: int = 0
    used: float = 0.0
    unstable: int = 0  # output elements that rounding decides, and that are not judged
    errors: dict[str, float | None] = field(default_factory=dict)  # see `relative_errors`
    overflow: str = ""  # in fp16, a tensor that half cannot hold
    culprit: Culprit | None = None  # of a case that was reduced
    excused: bool = False  # declined, but not by the converter
    unwanted: bool = False  # declined, although the module says that it must convert
    error: str = ""
    warnings: list[str] = field(default_factory=list)  # about names that were ignored
    base: Verdict | None = None  # of the same case on the base install, if it ran there
    nodes: tuple[int, int] | None = None
    screened: bool = False  # judged by its network, so that no engine was built
    conversion: Conversion = field(default_factory=Conversion, repr=False)
    expected: list[Arrays] = field(default_factory=list, repr=False)  # kept for failures only

    @property
    def failed(self) -> bool:
        return self.outcome.failure or self.unwanted

    @property
    def changed(self) -> bool:
        """Whether the base makes another network or, where neither makes one, ends otherwise."""
        if not (self.screened and self.base):
            return False
        own, other = (e.conversion.digest or (e.outcome, e.error) for e in (self, self.base))
        return own != other

    @property
    def engines(self) -> int:
        """Paddle may split one program into several."""
        return self.built * (self.nodes[0] if self.nodes else 1)

    @property
    def signature(self) -> Signature:
        kind = self.difference.fault_kind if self.difference else ""
        return Signature(self.outcome, self.stage, kind, self.error)

    @property
    def signatures(self) -> list[Signature]:
        """Its feeds and outputs may differ in several ways."""
        others = (
            Signature(self.outcome, each.stage, each.fault_kind, "") for each in self.differences
        )
        return [self.signature, *others]

    def shows(self, other: Verdict) -> bool:
        """Whether one of the ways in which it ends is the other's."""
        form = other.signature.form
        return self.ends_like(other) or any(form == each.form for each in self.signatures)

    def ends_like(self, other: Verdict) -> bool:
        """Corrupt memory ends a process wherever it is next touched, so any crashes are alike."""
        crashes = self.outcome is other.outcome is Outcome.CRASH
        return crashes or self.signature.form == other.signature.form
