from .reduce import ReduceTest


class TestReduceMean(ReduceTest):
    op = "reduce_mean"
