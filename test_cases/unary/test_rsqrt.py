import trt_ut as t

from .pointwise import ByPrecision, PointwiseTest


class TestRsqrt(PointwiseTest):
    op = "rsqrt"
    non_finite_cases = True
    values = ByPrecision(single=t.Values(low=2**-24), half=t.Values(low=2**-14))
    no_effect = {"negative values": "They lie outside the domain."}
