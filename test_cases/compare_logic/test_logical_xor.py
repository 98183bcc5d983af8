from .exports import numbers_as_truths
from .logic import LogicalTest
from .trt_bugs import LOGICAL_XOR


class TestLogicalXor(LogicalTest):
    op = "logical_xor"
    known_bugs = numbers_as_truths(op) + LOGICAL_XOR
