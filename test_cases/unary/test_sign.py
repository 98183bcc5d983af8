import trt_ut as t

from ..bugs import trt_bugs
from ..causes import BYTE_INPUTS
from .pointwise import NARROW, NUMBERS, PointwiseTest


def _converts_bytes(case: t.Case) -> bool:
    x = case.input("X")
    return case.dynamic and x.rank > 0 and x.dtype in NARROW


class TestSign(PointwiseTest):
    op = "sign"
    dtypes = NUMBERS
    rare_dtypes = NARROW
    known_bugs = trt_bugs("sign-trt-bytes", BYTE_INPUTS, {"build-error": _converts_bytes})
