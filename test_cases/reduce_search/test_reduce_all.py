from .reduce import LogicalReduceTest


class TestReduceAll(LogicalReduceTest):
    op = "reduce_all"
