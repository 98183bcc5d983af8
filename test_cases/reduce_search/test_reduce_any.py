from .reduce import LogicalReduceTest


class TestReduceAny(LogicalReduceTest):
    op = "reduce_any"
