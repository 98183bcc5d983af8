import operator

from .exports import ignored_axis
from .logic import CompareTest
from .trt_bugs import LESS_EQUAL


class TestLessEqual(CompareTest):
    op = "less_equal"
    known_bugs = ignored_axis(op, operator.le) + LESS_EQUAL
