from .conv import ConvTest
from .conv_trt_bugs import CONV3D


class TestConv3d(ConvTest):
    op = "conv3d"
    spatial = 3
    known_bugs = CONV3D
