from typing import Any

import numpy as np

import trt_ut as t

from .exported import reduce_bugs
from .reduce import ReduceTest
from .reduce_trt_bugs import scalar_bugs


def _factors(feed: t.Feed) -> Any:
    """Signs, but for seven factors of size 1/4 to 4, so that any product fits half and int32."""
    values = t.Values(-4, 4, gap=0.25)(feed)
    place = feed.rng.permutation(values.size)
    factors = np.where(place < 7, values, np.sign(values))
    return np.where(place == 0, 0, factors) if feed.kind == "zeros" else factors


class TestReduceProd(ReduceTest):
    op = "reduce_prod"
    values = staticmethod(_factors)
    known_bugs = [*reduce_bugs(op), *scalar_bugs(op)]
