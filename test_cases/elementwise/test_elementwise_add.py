from .binary import BinaryTest
from .exports import axis_bug


class TestElementwiseAdd(BinaryTest):
    op = "elementwise_add"
    quantized = {"X": None, "Y": 0}
    known_bugs = axis_bug(op)
