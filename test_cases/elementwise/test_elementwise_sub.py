from .binary import BinaryTest
from .exports import axis_bug


class TestElementwiseSub(BinaryTest):
    op = "elementwise_sub"
    non_finite_cases = True
    known_bugs = axis_bug(op)
