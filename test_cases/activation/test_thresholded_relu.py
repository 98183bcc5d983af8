from ..unary.pointwise import PointwiseTest


class TestThresholdedRelu(PointwiseTest):
    op = "thresholded_relu"
    # Half holds these exactly, so that an input can tie with them in any precision.
    attributes = {"threshold": (1.0, 0.5, 6.0, 0.0, -1.5)}
