from ..unary.pointwise import PointwiseTest


class TestSigmoid(PointwiseTest):
    op = "sigmoid"
    huge_cases = True
    non_finite_cases = True
