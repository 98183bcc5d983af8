import operator

from .exports import ignored_axis, near_ties
from .logic import CompareTest


class TestNotEqual(CompareTest):
    op = "not_equal"
    known_bugs = ignored_axis(op, operator.ne) + near_ties(op)
