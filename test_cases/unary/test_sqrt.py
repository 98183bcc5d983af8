import trt_ut as t

from .pointwise import PointwiseTest


class TestSqrt(PointwiseTest):
    op = "sqrt"
    nan_cases = True  # and no infinity, whose root Paddle's CPU kernel gives as NaN
    values = t.Values(low=0)
    no_effect = {"negative values": "They lie outside the domain."}
