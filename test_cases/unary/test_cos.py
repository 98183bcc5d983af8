from .pointwise import PointwiseTest


class TestCos(PointwiseTest):
    op = "cos"
    nan_cases = infinite_cases = True
