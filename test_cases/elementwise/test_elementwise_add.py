from .binary import BinaryTest


class TestElementwiseAdd(BinaryTest):
    op = "elementwise_add"
    non_finite_cases = True
    quantized = {"X": None, "Y": 0}
