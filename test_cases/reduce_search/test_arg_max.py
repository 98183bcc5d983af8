from .arg_trt_bugs import arg_trt_bugs
from .exported import arg_extremum_bugs
from .search import ArgExtremumTest


class TestArgMax(ArgExtremumTest):
    op = "arg_max"
    known_bugs = [*arg_extremum_bugs(op), *arg_trt_bugs(op)]
