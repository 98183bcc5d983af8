from .logic import BitwiseTest
from .trt_bugs import BITWISE_OR, unequal_ranks_bugs


class TestBitwiseOr(BitwiseTest):
    op = "bitwise_or"
    known_bugs = unequal_ranks_bugs(op) + BITWISE_OR
