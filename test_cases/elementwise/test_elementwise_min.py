from .binary import BinaryTest


class TestElementwiseMin(BinaryTest):
    op = "elementwise_min"
    infinite_cases = True
