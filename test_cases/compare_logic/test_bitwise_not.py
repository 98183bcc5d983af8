from ..bugs import trt_bugs
from ..unary.pointwise import NARROW, PointwiseTest


class TestBitwiseNot(PointwiseTest):
    op = "bitwise_not"
    dtypes = ("bool", "int32") * 40 + ("int64",)
    rare_dtypes = NARROW
    known_bugs = trt_bugs(
        "bitwise_not-trt-static-bool",
        "In static mode the teller accepts bool, whose negation needs an explicit batch.",
        {
            "crash": lambda case: (
                not case.dynamic and case.input("X").dtype == "bool" and case.input("X").rank > 1
            )
        },
    )
