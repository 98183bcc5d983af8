import operator

from ..elementwise.trt_bugs import byte_inputs_bugs
from .exports import ignored_axis, ordered_booleans
from .logic import CompareTest


class TestGreaterEqual(CompareTest):
    op = "greater_equal"
    known_bugs = [*ignored_axis(op, operator.ge), *ordered_booleans(op), *byte_inputs_bugs(op)]
