from ..unary.pointwise import PointwiseTest


class TestSigmoid(PointwiseTest):
    op = "sigmoid"
