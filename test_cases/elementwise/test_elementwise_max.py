from .binary import BinaryTest
from .exports import axis_bug


class TestElementwiseMax(BinaryTest):
    op = "elementwise_max"
    infinite_cases = True
    known_bugs = axis_bug(op)
