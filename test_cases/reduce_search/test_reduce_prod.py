from typing import Any

import numpy as np

import trt_ut as t

from .reduce import ReduceTest


def _factors(feed: t.Feed) -> Any:
    """Signs, but for seven factors of size 1/4 to 4, so that any product fits half and int32."""
    values = t.Values(-4, 4, gap=0.25)(feed)
    place = feed.rng.permutation(values.size)
    factors = np.where(place < 7, values, np.sign(values))
    return np.where(place == 0, 0, factors) if feed.kind == "zeros" else factors


class TestReduceProd(ReduceTest):
    op = "reduce_prod"
    has_identity = True
    values = staticmethod(_factors)
