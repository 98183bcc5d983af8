from .logic import CompareTest


class TestGreaterThan(CompareTest):
    op = "greater_than"
