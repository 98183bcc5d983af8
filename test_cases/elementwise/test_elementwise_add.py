from .binary import BinaryTest


class TestElementwiseAdd(BinaryTest):
    op = "elementwise_add"
    quantized = {"X": None, "Y": 0}
