from .conv_trt_bugs import CONV2D_TRANSPOSE
from .transposed import BIAS, TransposedConvTest
from .transposed_bugs import transposed_bugs


class TestConv2dTranspose(TransposedConvTest):
    op = "conv2d_transpose"
    quantized = {"Input": None, "Filter": 1}
    no_effect = BIAS
    known_bugs = [*transposed_bugs(op), *CONV2D_TRANSPOSE]
