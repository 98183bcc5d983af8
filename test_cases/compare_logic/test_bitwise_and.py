from .logic import BitwiseTest


class TestBitwiseAnd(BitwiseTest):
    op = "bitwise_and"
