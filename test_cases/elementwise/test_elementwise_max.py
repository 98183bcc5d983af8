from .binary import BinaryTest


class TestElementwiseMax(BinaryTest):
    op = "elementwise_max"
    infinite_cases = True
