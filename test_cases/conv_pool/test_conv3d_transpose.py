from .transposed import TransposedConvTest


class TestConv3dTranspose(TransposedConvTest):
    op = "conv3d_transpose"
    spatial = 3
