from .exports import numbers_as_truths
from .logic import LogicalTest
from .trt_bugs import LOGICAL_OR


class TestLogicalOr(LogicalTest):
    op = "logical_or"
    known_bugs = numbers_as_truths(op) + LOGICAL_OR
