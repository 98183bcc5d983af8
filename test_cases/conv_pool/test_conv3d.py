from .conv import ConvTest


class TestConv3d(ConvTest):
    op = "conv3d"
    spatial = 3
