from ..elementwise.trt_bugs import byte_inputs_bugs
from .pointwise import NARROW, NUMBERS, PointwiseTest


class TestSign(PointwiseTest):
    op = "sign"
    dtypes = NUMBERS
    rare_dtypes = NARROW
    known_bugs = byte_inputs_bugs(op, lambda case: case.dynamic and case.input("X").rank > 0)
