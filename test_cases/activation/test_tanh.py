from ..unary.pointwise import PointwiseTest


class TestTanh(PointwiseTest):
    op = "tanh"
