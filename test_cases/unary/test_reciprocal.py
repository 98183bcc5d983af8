import trt_ut as t

from .pointwise import ByPrecision, PointwiseTest


class TestReciprocal(PointwiseTest):
    op = "reciprocal"
    non_finite_cases = True
    values = ByPrecision(single=t.Values(gap=2**-24), half=t.Values(gap=2**-14))
