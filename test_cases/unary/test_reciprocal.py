import trt_ut as t

from .pointwise import ByPrecision, PointwiseTest


class TestReciprocal(PointwiseTest):
    op = "reciprocal"
    nan_cases = infinite_cases = True
    values = ByPrecision(single=t.Values(gap=2**-24), half=t.Values(gap=2**-14))
