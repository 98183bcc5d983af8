from .pointwise import PointwiseTest


class TestTan(PointwiseTest):
    op = "tan"
    non_finite_cases = True
