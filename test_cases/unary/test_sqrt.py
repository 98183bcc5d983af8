import trt_ut as t

from .pointwise import PointwiseTest


class TestSqrt(PointwiseTest):
    op = "sqrt"
    values = t.Values(low=0)
    no_effect = {"negative values": "They lie outside the domain."}
