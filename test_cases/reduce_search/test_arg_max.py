from .search import ArgExtremumTest


class TestArgMax(ArgExtremumTest):
    op = "arg_max"
