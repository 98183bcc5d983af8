from ..unary.pointwise import PointwiseTest


class TestSigmoid(PointwiseTest):
    op = "sigmoid"
    huge_cases = True
    nan_cases = infinite_cases = True
