from .pointwise import PointwiseTest


class TestCeil(PointwiseTest):
    op = "ceil"
    nan_cases = infinite_cases = True
