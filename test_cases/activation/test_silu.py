from ..unary.pointwise import PointwiseTest


class TestSilu(PointwiseTest):
    op = "silu"
    huge_cases = True
