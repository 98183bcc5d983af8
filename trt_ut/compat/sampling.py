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
from .survey import Preview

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


def sample(previews: Sequence[Preview], seed: int) -> list[Preview]:
    """The previews to try, best first. The first expects an engine, if any does."""
    rng = random.Random(seed)
    kept = _thin(previews, share_of_programs(), rng)
    rng.shuffle(kept)
    engines = _ranked([preview for preview in kept if preview.expects_engine])
    others = _ranked([preview for preview in kept if not preview.expects_engine])
    order = []
    for turn in range(max(len(engines), len(others))):
        order += engines[turn * _ENGINES_IN_A_ROW : (turn + 1) * _ENGINES_IN_A_ROW]
        order += others[turn : turn + 1]
    return order


def _thin(previews: Sequence[Preview], share: float, rng: random.Random) -> list[Preview]:
    """Keep a share of the programs, each with all its configs, and one at least with an engine."""
    grouped = itertools.groupby(previews, lambda preview: (preview.method, preview.place[0]))
    programs = [list(group) for _, group in grouped]
    rng.shuffle(programs)
    count = math.ceil(share * len(programs))
    kept = programs[:count]
    if not any(preview.expects_engine for program in kept for preview in program):
        with_engine = [each for each in programs if any(preview.expects_engine for preview in each)]
        kept = kept[:-1] + (with_engine or programs)[:1]
    return [preview for program in kept for preview in program]


def _ranked(previews: list[Preview]) -> list[Preview]:
    """One pool by coverage, led by the best of each test method, precision and mode."""
    one_of_each = {preview.method: preview for preview in previews}
    previews = list(dict.fromkeys([*one_of_each.values(), *previews]))
    ranked = [previews[index] for index in rank([preview.outline for preview in previews[:POOL]])]
    leaders: dict[object, Preview] = {}
    for preview in ranked:
        leaders.setdefault(preview.method, preview)
    for preview in [*leaders.values(), *ranked]:
        leaders.setdefault((preview.outline.precision, preview.outline.dynamic), preview)
    return list(dict.fromkeys([*leaders.values(), *ranked, *previews[POOL:]]))
