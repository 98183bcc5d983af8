import operator

from .exports import ignored_axis, near_ties
from .logic import CompareTest
from .trt_bugs import NOT_EQUAL


class TestNotEqual(CompareTest):
    op = "not_equal"
    known_bugs = ignored_axis(op, operator.ne) + near_ties(op) + NOT_EQUAL
