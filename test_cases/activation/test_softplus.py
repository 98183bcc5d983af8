from ..unary.pointwise import PointwiseTest


class TestSoftplus(PointwiseTest):
    op = "softplus"
    huge_cases = True
    infinite_cases = True
    attributes = {
        "beta": (1.0, 1.0, 2.0, 0.5, 10.0, -1.0),
        "threshold": (20.0, 20.0, 5.0, 1.0, 40.0),
    }
