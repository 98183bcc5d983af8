import trt_ut as t

from .pointwise import ByPrecision, PointwiseTest


class TestSinh(PointwiseTest):
    op = "sinh"
    values = ByPrecision(single=t.Values(-85, 85), half=t.Values(-11, 11))
