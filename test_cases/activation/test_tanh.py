from ..unary.pointwise import PointwiseTest


class TestTanh(PointwiseTest):
    op = "tanh"
    huge_cases = True
    nan_cases = infinite_cases = True
