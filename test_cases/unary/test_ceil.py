from .pointwise import PointwiseTest


class TestCeil(PointwiseTest):
    op = "ceil"
