from ..unary.pointwise import PointwiseTest


class TestTanh(PointwiseTest):
    op = "tanh"
    huge_cases = True
    non_finite_cases = True
