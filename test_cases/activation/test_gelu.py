from ..unary.pointwise import PointwiseTest


class TestGelu(PointwiseTest):
    op = "gelu"
    attributes = {"approximate": (False, True)}
