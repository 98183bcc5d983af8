import numpy as np

from .exported import reduce_bugs
from .reduce import ReduceTest
from .reduce_trt_bugs import large_integer_bugs, no_axes_bugs, scalar_bugs


class TestReduceMax(ReduceTest):
    op = "reduce_max"
    known_bugs = [
        *reduce_bugs(op),
        *large_integer_bugs(op, np.max),
        *scalar_bugs(op),
        *no_axes_bugs(op),
    ]
