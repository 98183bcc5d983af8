import numpy as np

from .exported import reduce_bugs
from .reduce import ReduceTest
from .sum_trt_bugs import large_integer_bugs


class TestReduceMax(ReduceTest):
    op = "reduce_max"
    known_bugs = [*reduce_bugs(op), *large_integer_bugs(op, np.max)]
