from .pointwise import PointwiseTest


class TestAsinh(PointwiseTest):
    op = "asinh"
    huge_cases = True
    non_finite_cases = True
