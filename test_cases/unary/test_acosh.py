import trt_ut as t

from .pointwise import PointwiseTest


class TestAcosh(PointwiseTest):
    op = "acosh"
    huge_cases = True
    nan_cases = infinite_cases = True
    values = t.Values(low=1)
    no_effect = {"negative values": "They lie outside the domain."}
