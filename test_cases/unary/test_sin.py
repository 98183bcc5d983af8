from .pointwise import PointwiseTest


class TestSin(PointwiseTest):
    op = "sin"
    non_finite_cases = True
