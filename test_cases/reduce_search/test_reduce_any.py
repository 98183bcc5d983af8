from .exported import logical_reduce_bugs
from .reduce import LogicalReduceTest


class TestReduceAny(LogicalReduceTest):
    op = "reduce_any"
    known_bugs = logical_reduce_bugs(op)
