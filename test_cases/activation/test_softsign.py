from ..unary.pointwise import PointwiseTest


class TestSoftsign(PointwiseTest):
    op = "softsign"
    huge_cases = True
