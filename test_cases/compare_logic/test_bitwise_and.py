from .logic import BitwiseTest
from .trt_bugs import BITWISE_AND, unequal_ranks_bugs


class TestBitwiseAnd(BitwiseTest):
    op = "bitwise_and"
    known_bugs = unequal_ranks_bugs(op) + BITWISE_AND
