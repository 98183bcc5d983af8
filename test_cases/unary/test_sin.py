from .pointwise import PointwiseTest


class TestSin(PointwiseTest):
    op = "sin"
    nan_cases = infinite_cases = True
