from ..unary.pointwise import PointwiseTest


class TestSilu(PointwiseTest):
    op = "silu"
