from .pointwise import PointwiseTest


class TestErf(PointwiseTest):
    op = "erf"
