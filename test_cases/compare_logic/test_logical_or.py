from .exports import numbers_as_truths
from .logic import LogicalTest


class TestLogicalOr(LogicalTest):
    op = "logical_or"
    known_bugs = numbers_as_truths(op)
