import numpy as np

from .exported import reduce_bugs
from .reduce import ReduceTest
from .reduce_trt_bugs import large_integer_bugs, scalar_bugs


class TestReduceMin(ReduceTest):
    op = "reduce_min"
    known_bugs = [*reduce_bugs(op), *large_integer_bugs(op, np.min), *scalar_bugs(op)]
