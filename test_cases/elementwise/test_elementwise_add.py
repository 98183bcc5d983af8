from .binary import BinaryTest
from .exports import axis_bug
from .trt_bugs import ADD


class TestElementwiseAdd(BinaryTest):
    op = "elementwise_add"
    non_finite_cases = True
    quantized = {"X": None, "Y": 0}
    known_bugs = axis_bug(op) + ADD
