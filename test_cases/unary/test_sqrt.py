from typing import Any

import numpy as np

import trt_ut as t

from .pointwise import PointwiseTest


def _radicands(feed: t.Feed) -> Any:
    """NaN, but no infinity, whose root Paddle's CPU kernel gives as NaN."""
    values = t.Values(low=0)(feed)
    return np.where(np.isinf(values), np.nan, values)


class TestSqrt(PointwiseTest):
    op = "sqrt"
    non_finite_cases = True
    values = staticmethod(_radicands)
    no_effect = {"negative values": "They lie outside the domain."}
