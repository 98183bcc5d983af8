from .logic import BitwiseTest


class TestBitwiseOr(BitwiseTest):
    op = "bitwise_or"
