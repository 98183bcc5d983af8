from ..unary.pointwise import NARROW, PointwiseTest


class TestBitwiseNot(PointwiseTest):
    op = "bitwise_not"
    dtypes = ("bool", "int32") * 40 + ("int64",)
    rare_dtypes = NARROW
