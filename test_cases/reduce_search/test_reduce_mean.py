import numpy as np

from .exported import reduce_bugs
from .reduce import ReduceTest
from .sum_trt_bugs import large_integer_bugs


class TestReduceMean(ReduceTest):
    op = "reduce_mean"
    known_bugs = [*reduce_bugs(op), *large_integer_bugs(op, np.mean)]
