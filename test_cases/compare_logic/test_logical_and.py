from .exports import numbers_as_truths
from .logic import LogicalTest


class TestLogicalAnd(LogicalTest):
    op = "logical_and"
    known_bugs = numbers_as_truths(op)
