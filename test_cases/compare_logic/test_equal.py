from .exports import near_ties
from .logic import CompareTest


class TestEqual(CompareTest):
    op = "equal"
    known_bugs = near_ties(op)
