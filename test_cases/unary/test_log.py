import trt_ut as t

from .pointwise import NUMBERS, ByPrecision, PointwiseTest


class TestLog(PointwiseTest):
    op = "log"
    non_finite_cases = True
    dtypes = NUMBERS
    values = ByPrecision(single=t.Values(low=2**-24), half=t.Values(low=2**-14))
    no_effect = {"negative values": "They lie outside the domain."}
