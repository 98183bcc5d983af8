import numpy as np

from .reduce import ReduceTest
from .reduce_trt_bugs import large_integer_bugs, no_axes_bugs


class TestReduceMax(ReduceTest):
    op = "reduce_max"
    infinite_cases = True
    known_bugs = [*large_integer_bugs(op, np.max), *no_axes_bugs(op)]
