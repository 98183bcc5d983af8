from .pointwise import PointwiseTest


class TestTan(PointwiseTest):
    op = "tan"
    nan_cases = infinite_cases = True
