from .logic import CompareTest


class TestLessEqual(CompareTest):
    op = "less_equal"
