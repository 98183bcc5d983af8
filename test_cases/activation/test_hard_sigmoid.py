from ..unary.pointwise import PointwiseTest


class TestHardSigmoid(PointwiseTest):
    op = "hard_sigmoid"
    huge_cases = True
    infinite_cases = True
    attributes = {"slope": (0.2, 1 / 6, 1.5, -0.5, 0.0), "offset": (0.5, 0.0, 1.25, -0.25)}
