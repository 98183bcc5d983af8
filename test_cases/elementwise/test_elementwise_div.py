import numpy as np

import trt_ut as t

from .binary import BinaryTest
from .operands import Recipe


class TestElementwiseDiv(BinaryTest):
    op = "elementwise_div"
    non_finite_cases = True
    rare_dtypes = ("bool",)

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        if dtype == "bool":
            return t.Values(), lambda feed: np.ones(feed.shape)
        return t.Values(), t.Values(gap=2**-8)  # a quotient stays within half
