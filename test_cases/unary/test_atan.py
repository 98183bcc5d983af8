from .pointwise import PointwiseTest


class TestAtan(PointwiseTest):
    op = "atan"
    non_finite_cases = True
