from ..unary.pointwise import PointwiseTest


class TestElu(PointwiseTest):
    op = "elu"
    huge_cases = True
    infinite_cases = True
    attributes = {"alpha": (1.0, 0.2, 2.5, 0.0, -1.0)}
