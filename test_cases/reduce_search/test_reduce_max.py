from .exported import reduce_bugs
from .reduce import ReduceTest


class TestReduceMax(ReduceTest):
    op = "reduce_max"
    known_bugs = reduce_bugs(op)
