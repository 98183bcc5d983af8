from .pointwise import PointwiseTest


class TestErf(PointwiseTest):
    op = "erf"
    non_finite_cases = True
