from .pointwise import PointwiseTest


class TestTan(PointwiseTest):
    op = "tan"
