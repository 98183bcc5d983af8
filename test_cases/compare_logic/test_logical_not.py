import trt_ut as t

from ..unary.pointwise import WIDE, PointwiseTest


class TestLogicalNot(PointwiseTest):
    op = "logical_not"
    non_finite_cases = True
    dtypes = ("bool",) * 60 + ("float32", "int32") * 15 + WIDE
    rare_dtypes = ("int8",)

    def must_convert(self, case: t.Case) -> bool:
        x = case.input("X")
        return case.dynamic and x.rank > 0 and x.dtype == "bool"
