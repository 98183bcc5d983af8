from .logic import LogicalTest
from .trt_bugs import LOGICAL_AND


class TestLogicalAnd(LogicalTest):
    op = "logical_and"
    known_bugs = LOGICAL_AND
