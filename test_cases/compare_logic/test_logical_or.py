from .logic import LogicalTest


class TestLogicalOr(LogicalTest):
    op = "logical_or"
