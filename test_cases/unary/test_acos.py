import trt_ut as t

from .pointwise import PointwiseTest


class TestAcos(PointwiseTest):
    op = "acos"
    values = t.Values(-1, 1)
