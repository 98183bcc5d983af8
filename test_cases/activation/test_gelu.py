from ..unary.pointwise import PointwiseTest


class TestGelu(PointwiseTest):
    op = "gelu"
    huge_cases = True
    attributes = {"approximate": (False, True)}
