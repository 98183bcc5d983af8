import operator

from ..elementwise.trt_bugs import byte_inputs_bugs
from .exports import ignored_axis
from .logic import CompareTest


class TestGreaterThan(CompareTest):
    op = "greater_than"
    known_bugs = ignored_axis(op, operator.gt) + byte_inputs_bugs(op)
