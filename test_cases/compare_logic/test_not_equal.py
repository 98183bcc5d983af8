from .logic import CompareTest


class TestNotEqual(CompareTest):
    op = "not_equal"
