from .logic import BitwiseTest
from .trt_bugs import unequal_ranks_bug


class TestBitwiseAnd(BitwiseTest):
    op = "bitwise_and"
    known_bugs = [unequal_ranks_bug(op)]
