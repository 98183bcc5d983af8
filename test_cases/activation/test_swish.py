from ..unary.pointwise import PointwiseTest


class TestSwish(PointwiseTest):
    op = "swish"
    huge_cases = True
    # Saved models carry a beta, though the proto no longer lists it.
    attributes = {"beta": (1.0, 1.0, 1.0, None, 2.0)}
