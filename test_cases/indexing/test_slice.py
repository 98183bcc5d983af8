from .windows import SliceTest


class TestSlice(SliceTest):
    op = "slice"
    empty_cases = True
    non_finite_cases = True
