"""The one rule for how a failure stands to the base: pre-existing, worse or flaky.

Nothing is pre-existing unless the base showed it. If the base's first run of the case is as bad,
that settles it. Otherwise both installs repeat the case, and their failures are counted.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..core.outcomes import Outcome
from ..core.results import Difference, Repeats
from ..core.verdict import Verdict

#: Runs the case once more. It is told whether that is its first repeat.
Rerun = Callable[[bool], Verdict]

_MORE_WRONG = 4  # times as many wrong elements
_FURTHER_OFF = 100  # times the error, where the base is within as many times its allowance
_ROUNDS = 16
_BASE_RUNS = 3  # a round; here one will do, as a failure may cost a worker
_CHANCE = 0.001  # which four rounds reach, if the case always fails here and never on the base


class Standing(NamedTuple):
    preexisting: bool
    flaky: bool
    repeats: Repeats


def is_preexisting(verdict: Verdict) -> bool:
    """By one run on each install."""
    return bool(verdict.base and verdict.base.failed and _as_bad(verdict.base, verdict))


def _as_bad(run: Verdict, verdict: Verdict) -> bool:
    return run.shows(verdict) and not worsening(verdict, run)


def worsening(verdict: Verdict, base: Verdict) -> tuple[Difference, str] | None:
    """Of two mismatches: a difference of a kind that is worse here, and what the base has of it."""
    for first in verdict.differences if base.differences else ():
        ours, theirs = (
            [each for each in run.differences if each.fault_kind == first.fault_kind]
            for run in (verdict, base)
        )
        if not theirs:
            return first, ""
        wrong, wrong_before = (sum(each.wrong or 1 for each in some) for some in (ours, theirs))
        if wrong >= _MORE_WRONG * wrong_before:
            return first, f"over all feeds, {wrong_before} wrong on the base and {wrong} here"
        off, off_before = (max(each.excess or 0 for each in some) for some in (ours, theirs))
        if 0 < off_before < _FURTHER_OFF and off > _FURTHER_OFF * off_before:
            return first, f"{off_before:.3g} times the allowance on the base, and {off:.3g} here"
    return None


def standing(verdict: Verdict, here: Rerun, on_base: Rerun | None) -> Standing:
    """Of a failure that is new by its first runs. A hang is too dear to repeat."""
    counts = Repeats()
    if Outcome.TIMEOUT in (verdict.outcome, verdict.base and verdict.base.outcome):
        return Standing(False, False, counts)
    if not on_base:
        again = here(True)
        failed = again.failed or again.outcome is verdict.outcome
        return Standing(False, not failed, Repeats(runs=1, failed=int(failed)))
    preexisting = shown = False
    for _ in range(_ROUNDS):
        counts.failed += _as_bad(here(not counts.runs), verdict)
        counts.runs += 1
        for _ in range(_BASE_RUNS):
            run = on_base(not counts.base_runs)
            shown |= run.failed and run.shows(verdict)
            counts.base_failed += run.failed and _as_bad(run, verdict)
            counts.base_runs += 1
        more_often = _chance(counts) < _CHANCE
        preexisting = shown and not more_often
        if more_often or (shown and counts.base_failed >= _BASE_RUNS * counts.failed):
            break
    flaky = preexisting or counts.failed < counts.runs or counts.base_failed > 0
    return Standing(preexisting, flaky, counts)


def _chance(counts: Repeats) -> float:
    """That this install would have so many of the failures, if both failed as often (Fisher)."""
    failures = counts.failed + counts.base_failed
    ways = sum(
        math.comb(counts.runs, own) * math.comb(counts.base_runs, failures - own)
        for own in range(counts.failed, failures + 1)
    )
    return ways / math.comb(counts.runs + counts.base_runs, failures)
