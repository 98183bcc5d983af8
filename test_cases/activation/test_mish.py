from ..unary.pointwise import PointwiseTest


class TestMish(PointwiseTest):
    op = "mish"
    huge_cases = True
    attributes = {"threshold": (20.0, 5.0, 1.0, 0.0, -1.0)}
