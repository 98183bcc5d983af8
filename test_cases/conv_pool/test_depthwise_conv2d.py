from .conv import ConvTest
from .converted import nhwc_pass_bugs


class TestDepthwiseConv2d(ConvTest):
    op = "depthwise_conv2d"
    depthwise = True
    quantized = {"Input": None, "Filter": 0}
    known_bugs = nhwc_pass_bugs(op)
