import numpy as np

import trt_ut as t

from ..versions import PADDLE_2
from .exported import reduce_bugs
from .reduce import ReduceTest
from .reduce_trt_bugs import large_integer_bugs, no_axes_bugs, scalar_bugs


class TestReduceMean(ReduceTest):
    op = "reduce_mean"
    # Paddle 3 averages integers in float32, so it is exact only while their sum is below 2^24.
    values = t.Values(large=None if PADDLE_2 else 2**19)
    known_bugs = [
        *reduce_bugs(op),
        *large_integer_bugs(op, np.mean),
        *scalar_bugs(op),
        *no_axes_bugs(op),
    ]
