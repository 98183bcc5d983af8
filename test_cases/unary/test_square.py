import trt_ut as t

from .pointwise import NUMBERS, PointwiseTest


class TestSquare(PointwiseTest):
    op = "square"
    non_finite_cases = True
    dtypes = NUMBERS
    values = t.Values(large=1 << 15)  # the square still fits int32
