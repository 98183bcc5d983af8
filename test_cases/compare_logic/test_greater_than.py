import operator

from .exports import ignored_axis
from .logic import CompareTest


class TestGreaterThan(CompareTest):
    op = "greater_than"
    known_bugs = ignored_axis(op, operator.gt)
