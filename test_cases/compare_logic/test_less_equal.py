import operator

from ..elementwise.trt_bugs import byte_inputs_bugs
from .exports import ignored_axis, ordered_booleans
from .logic import CompareTest
from .trt_bugs import LESS_EQUAL


class TestLessEqual(CompareTest):
    op = "less_equal"
    known_bugs = (
        ignored_axis(op, operator.le) + ordered_booleans(op) + byte_inputs_bugs(op) + LESS_EQUAL
    )
