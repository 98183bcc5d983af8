"""The one rule for "the same bug": two failures fail alike, and one trigger covers both."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..core.features import Features
from ..core.outcomes import Fault
from ..core.results import Finding
from .triggers import resembles_failures


class Bug(NamedTuple):
    """A bug of one op on one backend: how it fails, and in which cases."""

    fault: Fault
    when: Callable[[Features], bool]

    def explains(self, fault: Fault, case: Features) -> bool:
        return self.fault.covers(fault) and self.when(case)


def same_bug(a: Finding, b: Finding) -> bool:
    """For the findings of separate scans, such as the rounds of a time budget."""
    if (a.op, a.row, a.backend, a.status, a.outcome) != (
        b.op,
        b.row,
        b.backend,
        b.status,
        b.outcome,
    ):
        return False
    if a.cause or b.cause:
        return a.cause == b.cause
    if (a.fault, a.flaky) != (b.fault, b.flaky):
        return False
    if a.known or (a.id and a.id == b.id):
        return True
    # A shrunk finding's trigger was tested; an unshrunk one's is a guess.
    pairs = [(x, y) for x, y in ((a, b), (b, a)) if x.shrinking or not y.shrinking]
    return all(
        x.trigger
        and y.trigger
        and Bug(x.fault, partial(resembles_failures, x.trigger)).explains(y.fault, y.features)
        for x, y in pairs
    )
