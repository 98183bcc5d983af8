from .conv_trt_bugs import DEPTHWISE_CONV2D_TRANSPOSE
from .transposed import BIAS, TransposedConvTest
from .transposed_bugs import transposed_bugs


class TestDepthwiseConv2dTranspose(TransposedConvTest):
    op = "depthwise_conv2d_transpose"
    depthwise = True
    no_effect = BIAS
    known_bugs = [*transposed_bugs(op), *DEPTHWISE_CONV2D_TRANSPOSE]
