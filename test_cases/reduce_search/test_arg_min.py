from .arg_trt_bugs import arg_trt_bugs
from .search import ArgExtremumTest


class TestArgMin(ArgExtremumTest):
    op = "arg_min"
    infinite_cases = True
    known_bugs = arg_trt_bugs(op)
