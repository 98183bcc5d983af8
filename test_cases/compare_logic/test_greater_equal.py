import operator

from .exports import ignored_axis
from .logic import CompareTest


class TestGreaterEqual(CompareTest):
    op = "greater_equal"
    known_bugs = ignored_axis(op, operator.ge)
