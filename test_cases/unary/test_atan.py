from .pointwise import PointwiseTest


class TestAtan(PointwiseTest):
    op = "atan"
