from .pointwise import PointwiseTest


class TestSin(PointwiseTest):
    op = "sin"
