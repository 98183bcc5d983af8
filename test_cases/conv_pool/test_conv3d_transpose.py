from .conv_trt_bugs import CONV3D_TRANSPOSE
from .transposed import TransposedConvTest


class TestConv3dTranspose(TransposedConvTest):
    op = "conv3d_transpose"
    spatial = 3
    known_bugs = CONV3D_TRANSPOSE
