from ..unary.pointwise import PointwiseTest


class TestRelu(PointwiseTest):
    op = "relu"
    infinite_cases = True
    no_effect = {"negative values": "They give 0, as 0 does."}
