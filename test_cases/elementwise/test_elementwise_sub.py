from .binary import BinaryTest
from .exports import axis_bug


class TestElementwiseSub(BinaryTest):
    op = "elementwise_sub"
    known_bugs = axis_bug(op)
