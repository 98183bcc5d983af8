from .search import ArgExtremumTest


class TestArgMax(ArgExtremumTest):
    op = "arg_max"
    infinite_cases = True
