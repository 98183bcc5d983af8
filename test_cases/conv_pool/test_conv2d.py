from .conv import ConvTest


class TestConv2d(ConvTest):
    op = "conv2d"
    quantized = {"Input": None, "Filter": 0}
