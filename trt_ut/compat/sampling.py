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
from .survey import Sketch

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


def sample(sketches: Sequence[Sketch], seed: int) -> list[Sketch]:
    """The sketches to try, best first. The first expects an engine, if any does."""
    rng = random.Random(seed)
    kept = _thin(sketches, share_of_programs(), rng)
    rng.shuffle(kept)
    engines = _ranked([sketch for sketch in kept if sketch.expects_engine])
    others = _ranked([sketch for sketch in kept if not sketch.expects_engine])
    order = []
    for turn in range(max(len(engines), len(others))):
        order += engines[turn * _ENGINES_IN_A_ROW : (turn + 1) * _ENGINES_IN_A_ROW]
        order += others[turn : turn + 1]
    return order


def _thin(sketches: Sequence[Sketch], share: float, rng: random.Random) -> list[Sketch]:
    """Keep a share of the programs, each with all its configs, and one at least with an engine."""
    grouped = itertools.groupby(sketches, lambda sketch: (sketch.method, sketch.place[0]))
    programs = [list(group) for _, group in grouped]
    rng.shuffle(programs)
    count = math.ceil(share * len(programs))
    kept = programs[:count]
    if not any(sketch.expects_engine for program in kept for sketch in program):
        with_engine = [each for each in programs if any(sketch.expects_engine for sketch in each)]
        kept = kept[:-1] + (with_engine or programs)[:1]
    return [sketch for program in kept for sketch in program]


def _ranked(sketches: list[Sketch]) -> list[Sketch]:
    """One pool by coverage, led by the best of each test method, precision and mode."""
    one_of_each = {sketch.method: sketch for sketch in sketches}
    sketches = list(dict.fromkeys([*one_of_each.values(), *sketches]))
    ranked = [sketches[index] for index in rank([sketch.outline for sketch in sketches[:POOL]])]
    leaders: dict[object, Sketch] = {}
    for sketch in ranked:
        leaders.setdefault(sketch.method, sketch)
    for sketch in [*leaders.values(), *ranked]:
        leaders.setdefault((sketch.outline.precision, sketch.outline.dynamic), sketch)
    return list(dict.fromkeys([*leaders.values(), *ranked, *sketches[POOL:]]))
