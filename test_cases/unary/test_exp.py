import trt_ut as t

from .pointwise import NUMBERS, ByPrecision, PointwiseTest


class TestExp(PointwiseTest):
    op = "exp"
    non_finite_cases = True
    dtypes = NUMBERS
    values = ByPrecision(single=t.Values(high=85), half=t.Values(high=11))
