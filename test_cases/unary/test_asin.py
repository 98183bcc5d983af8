import trt_ut as t

from .pointwise import PointwiseTest


class TestAsin(PointwiseTest):
    op = "asin"
    values = t.Values(-1, 1)
