import numpy as np

import trt_ut as t

from .binary import BinaryTest
from .exports import axis_bug
from .operands import Recipe
from .trt_bugs import DIV


class TestElementwiseDiv(BinaryTest):
    op = "elementwise_div"
    non_finite_cases = True
    rare_dtypes = ("bool",)
    known_bugs = axis_bug(op) + DIV

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        if dtype == "bool":
            return t.Values(), lambda feed: np.ones(feed.shape)
        return t.Values(), t.Values(gap=2**-8)  # a quotient stays within half
