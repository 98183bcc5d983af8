from .arg_trt_bugs import arg_trt_bugs
from .search import ArgExtremumTest


class TestArgMax(ArgExtremumTest):
    op = "arg_max"
    infinite_cases = True
    known_bugs = arg_trt_bugs(op)
