from .logic import BitwiseTest
from .trt_bugs import unequal_ranks_bug


class TestBitwiseOr(BitwiseTest):
    op = "bitwise_or"
    known_bugs = [unequal_ranks_bug(op)]
