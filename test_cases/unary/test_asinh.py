from .pointwise import PointwiseTest


class TestAsinh(PointwiseTest):
    op = "asinh"
    huge_cases = True
    nan_cases = infinite_cases = True
