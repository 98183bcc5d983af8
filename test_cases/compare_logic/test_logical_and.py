from .logic import LogicalTest


class TestLogicalAnd(LogicalTest):
    op = "logical_and"
