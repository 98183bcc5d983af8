from .binary import BinaryTest
from .exports import axis_bug


class TestElementwiseMax(BinaryTest):
    op = "elementwise_max"
    known_bugs = axis_bug(op)
