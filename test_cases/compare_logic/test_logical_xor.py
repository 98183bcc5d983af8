from .exports import numbers_as_truths
from .logic import LogicalTest


class TestLogicalXor(LogicalTest):
    op = "logical_xor"
    known_bugs = numbers_as_truths(op)
