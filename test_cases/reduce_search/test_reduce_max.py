from .reduce import ReduceTest


class TestReduceMax(ReduceTest):
    op = "reduce_max"
    infinite_cases = True
