from .binary import BinaryTest
from .exports import axis_bug


class TestElementwiseMin(BinaryTest):
    op = "elementwise_min"
    infinite_cases = True
    known_bugs = axis_bug(op)
