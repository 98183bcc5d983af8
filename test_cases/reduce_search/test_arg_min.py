from .search import ArgExtremumTest


class TestArgMin(ArgExtremumTest):
    op = "arg_min"
    infinite_cases = True
