import numpy as np

from .reduce import ReduceTest
from .reduce_trt_bugs import large_integer_bugs


class TestReduceMin(ReduceTest):
    op = "reduce_min"
    infinite_cases = True
    known_bugs = large_integer_bugs(op, np.min)
