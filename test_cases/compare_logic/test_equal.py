from .logic import CompareTest


class TestEqual(CompareTest):
    op = "equal"
