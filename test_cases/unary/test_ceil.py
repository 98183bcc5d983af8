from .pointwise import PointwiseTest


class TestCeil(PointwiseTest):
    op = "ceil"
    non_finite_cases = True
