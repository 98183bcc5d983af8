from ..unary.pointwise import PointwiseTest


class TestSelu(PointwiseTest):
    op = "selu"
    huge_cases = True
    infinite_cases = True
    attributes = {
        "scale": (1.0507009873554805, 2.0, 0.5, -1.5),
        "alpha": (1.6732632423543772, 0.5, 3.0, 0.0, -1.0),
    }
