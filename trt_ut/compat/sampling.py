"""Which of a module's trials a scan tries, and in what order."""

from __future__ import annotations

import itertools
import math
import os
import random
from collections.abc import Sequence

from ..core.errors import UsageError
from ..generate.candidates import POOL
from ..generate.selection import rank
from .survey import Entry

SHARE_VARIABLE = "TEST_NUM_PERCENT_CASES"
_ENGINES_IN_A_ROW = 4  # then comes a case that expects Paddle to keep the op


def share_of_programs() -> float:
    text = os.environ.get(SHARE_VARIABLE) or "1"
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not share >= 0:
        raise UsageError(f"{SHARE_VARIABLE}={text!r}: give a share from 0 to 1, such as 0.2")
    return min(share, 1.0)


def sample(entries: Sequence[Entry], seed: int) -> list[Entry]:
    """The entries to try, best first. The first expects an engine, if any does."""
    rng = random.Random(seed)
    kept = _thin(entries, share_of_programs(), rng)
    rng.shuffle(kept)
    engines = _ranked([entry for entry in kept if entry.expects_engine])
    others = _ranked([entry for entry in kept if not entry.expects_engine])
    order = []
    for turn in range(max(len(engines), len(others))):
        order += engines[turn * _ENGINES_IN_A_ROW : (turn + 1) * _ENGINES_IN_A_ROW]
        order += others[turn : turn + 1]
    return order


def _thin(entries: Sequence[Entry], share: float, rng: random.Random) -> list[Entry]:
    """Keep a share of the programs, each with all its configs, and one at least with an engine."""
    grouped = itertools.groupby(entries, lambda entry: (entry.method, entry.place[0]))
    programs = [list(group) for _, group in grouped]
    rng.shuffle(programs)
    count = math.ceil(share * len(programs))
    kept = programs[:count]
    if not any(entry.expects_engine for program in kept for entry in program):
        with_engine = [each for each in programs if any(entry.expects_engine for entry in each)]
        kept = kept[:-1] + (with_engine or programs)[:1]
    return [entry for program in kept for entry in program]


def _ranked(entries: list[Entry]) -> list[Entry]:
    """One pool by coverage, led by the best of each test method, precision and mode."""
    one_of_each = {entry.method: entry for entry in entries}
    entries = list(dict.fromkeys([*one_of_each.values(), *entries]))
    ranked = [entries[index] for index in rank([entry.outline for entry in entries[:POOL]])]
    leaders: dict[object, Entry] = {}
    for entry in ranked:
        leaders.setdefault(entry.method, entry)
    for entry in [*leaders.values(), *ranked]:
        leaders.setdefault((entry.outline.precision, entry.outline.dynamic), entry)
    return list(dict.fromkeys([*leaders.values(), *ranked, *entries[POOL:]]))
