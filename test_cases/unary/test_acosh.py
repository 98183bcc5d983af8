import trt_ut as t

from .pointwise import PointwiseTest


class TestAcosh(PointwiseTest):
    op = "acosh"
    huge_cases = True
    non_finite_cases = True
    values = t.Values(low=1)
    no_effect = {"negative values": "They lie outside the domain."}
