from .exports import numbers_as_truths
from .logic import LogicalTest
from .trt_bugs import LOGICAL_AND


class TestLogicalAnd(LogicalTest):
    op = "logical_and"
    known_bugs = numbers_as_truths(op) + LOGICAL_AND
