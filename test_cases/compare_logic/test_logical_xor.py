from .logic import LogicalTest


class TestLogicalXor(LogicalTest):
    op = "logical_xor"
