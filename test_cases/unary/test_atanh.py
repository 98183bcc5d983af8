import trt_ut as t

from .pointwise import PointwiseTest


class TestAtanh(PointwiseTest):
    op = "atanh"
    values = t.Values(-1 + 2**-10, 1 - 2**-10)
