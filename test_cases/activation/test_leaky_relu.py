from ..unary.pointwise import PointwiseTest


class TestLeakyRelu(PointwiseTest):
    op = "leaky_relu"
    attributes = {"alpha": (0.02, 0.3, 0.0, 1.0, 2.5, -0.5)}
