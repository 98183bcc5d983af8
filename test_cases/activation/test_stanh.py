from ..unary.pointwise import PointwiseTest


class TestStanh(PointwiseTest):
    op = "stanh"
    huge_cases = True
    attributes = {"scale_a": (0.67, 2.0, 0.1, -1.0), "scale_b": (1.7159, 0.5, 5.0, -2.0)}
