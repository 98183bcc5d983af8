from .pointwise import PointwiseTest


class TestAsinh(PointwiseTest):
    op = "asinh"
