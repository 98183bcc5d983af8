from .pointwise import PointwiseTest


class TestAtan(PointwiseTest):
    op = "atan"
    nan_cases = infinite_cases = True
