from .logic import LogicalTest
from .trt_bugs import LOGICAL_XOR


class TestLogicalXor(LogicalTest):
    op = "logical_xor"
    known_bugs = LOGICAL_XOR
