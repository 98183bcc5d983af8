import operator

from .exports import ignored_axis
from .logic import CompareTest
from .trt_bugs import LESS_THAN


class TestLessThan(CompareTest):
    op = "less_than"
    known_bugs = ignored_axis(op, operator.lt) + LESS_THAN
