from ..unary.pointwise import PointwiseTest


class TestRelu6(PointwiseTest):
    op = "relu6"
    infinite_cases = True
    # Saved models carry a threshold, though the proto no longer lists it.
    attributes = {"threshold": (6.0, 6.0, None, 2.5)}
    no_effect = {"negative values": "They give 0, as 0 does."}
