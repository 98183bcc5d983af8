from .exported import reduce_bugs
from .reduce import ReduceTest


class TestReduceMin(ReduceTest):
    op = "reduce_min"
    known_bugs = reduce_bugs(op)
