from .exported import arg_extremum_bugs
from .search import ArgExtremumTest


class TestArgMax(ArgExtremumTest):
    op = "arg_max"
    known_bugs = arg_extremum_bugs(op)
