from .transposed import BIAS, TransposedConvTest


class TestConv2dTranspose(TransposedConvTest):
    op = "conv2d_transpose"
    quantized = {"Input": None, "Filter": 1}
    no_effect = BIAS
