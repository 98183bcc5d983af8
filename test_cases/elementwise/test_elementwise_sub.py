from .binary import BinaryTest


class TestElementwiseSub(BinaryTest):
    op = "elementwise_sub"
    non_finite_cases = True
