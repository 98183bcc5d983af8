from ..unary.pointwise import PointwiseTest


class TestTanhShrink(PointwiseTest):
    op = "tanh_shrink"
    huge_cases = True
