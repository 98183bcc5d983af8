from .transposed import BIAS, TransposedConvTest


class TestDepthwiseConv2dTranspose(TransposedConvTest):
    op = "depthwise_conv2d_transpose"
    depthwise = True
    no_effect = BIAS
