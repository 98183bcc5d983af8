from .conv import ConvTest


class TestDepthwiseConv2d(ConvTest):
    op = "depthwise_conv2d"
    depthwise = True
    quantized = {"Input": None, "Filter": 0}
