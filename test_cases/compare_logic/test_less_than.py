from .logic import CompareTest


class TestLessThan(CompareTest):
    op = "less_than"
