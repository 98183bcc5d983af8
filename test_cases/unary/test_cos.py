from .pointwise import PointwiseTest


class TestCos(PointwiseTest):
    op = "cos"
    non_finite_cases = True
