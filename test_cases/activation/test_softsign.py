from ..unary.pointwise import PointwiseTest


class TestSoftsign(PointwiseTest):
    op = "softsign"
