import operator

from .exports import ignored_axis, ordered_booleans
from .logic import CompareTest


class TestLessThan(CompareTest):
    op = "less_than"
    known_bugs = ignored_axis(op, operator.lt) + ordered_booleans(op)
