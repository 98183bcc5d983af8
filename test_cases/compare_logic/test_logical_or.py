from .logic import LogicalTest
from .trt_bugs import LOGICAL_OR


class TestLogicalOr(LogicalTest):
    op = "logical_or"
    known_bugs = LOGICAL_OR
