from .exported import reduce_bugs
from .reduce import ReduceTest


class TestReduceMean(ReduceTest):
    op = "reduce_mean"
    known_bugs = reduce_bugs(op)
