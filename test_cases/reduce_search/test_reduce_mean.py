import trt_ut as t

from ..versions import PADDLE_2
from .reduce import ReduceTest


class TestReduceMean(ReduceTest):
    op = "reduce_mean"
    huge_cases = True
    non_finite_cases = True
    # Paddle 3 averages integers in float32, so it is exact only while their sum is below 2^24.
    values = t.Values(large=None if PADDLE_2 else 2**19)
