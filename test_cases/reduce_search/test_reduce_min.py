from .reduce import ReduceTest


class TestReduceMin(ReduceTest):
    op = "reduce_min"
    infinite_cases = True
