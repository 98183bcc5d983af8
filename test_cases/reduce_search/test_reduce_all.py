from .exported import logical_reduce_bugs
from .reduce import LogicalReduceTest


class TestReduceAll(LogicalReduceTest):
    op = "reduce_all"
    known_bugs = logical_reduce_bugs(op)
