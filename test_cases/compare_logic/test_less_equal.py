import operator

from .exports import ignored_axis, ordered_booleans
from .logic import CompareTest


class TestLessEqual(CompareTest):
    op = "less_equal"
    known_bugs = ignored_axis(op, operator.le) + ordered_booleans(op)
