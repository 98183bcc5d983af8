from ..conv_pool.converted import trt_bug
from ..unary.pointwise import NARROW, PointwiseTest


class TestBitwiseNot(PointwiseTest):
    op = "bitwise_not"
    dtypes = ("bool", "int32") * 40 + ("int64",)
    rare_dtypes = NARROW
    known_bugs = [
        trt_bug(
            "bitwise_not-trt-static-bool",
            "crash",
            "In static mode the teller accepts bool, whose negation needs an explicit batch.",
            lambda case: (
                not case.dynamic and case.input("X").dtype == "bool" and case.input("X").rank > 1
            ),
        ),
    ]
