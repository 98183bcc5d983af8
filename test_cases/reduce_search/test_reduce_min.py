from .reduce import ReduceTest


class TestReduceMin(ReduceTest):
    op = "reduce_min"
