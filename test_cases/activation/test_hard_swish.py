from ..unary.pointwise import PointwiseTest


class TestHardSwish(PointwiseTest):
    op = "hard_swish"
    huge_cases = True
    attributes = {
        "threshold": (6.0, 6.0, 6.0, 4.0),
        "scale": (6.0, 6.0, 6.0, 4.0),
        "offset": (3.0, 3.0, 3.0, 1.0),
    }
    no_effect = dict.fromkeys(attributes, "Paddle's kernel has 6, 6 and 3 built in.")
