from .pointwise import PointwiseTest


class TestErf(PointwiseTest):
    op = "erf"
    nan_cases = infinite_cases = True
