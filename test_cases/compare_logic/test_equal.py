from .exports import near_ties
from .logic import CompareTest
from .trt_bugs import EQUAL


class TestEqual(CompareTest):
    op = "equal"
    known_bugs = [*near_ties(op), *EQUAL]
