from .logic import CompareTest


class TestGreaterEqual(CompareTest):
    op = "greater_equal"
