from .pointwise import PointwiseTest


class TestCos(PointwiseTest):
    op = "cos"
