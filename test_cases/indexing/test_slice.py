from .windows import SliceTest


class TestSlice(SliceTest):
    op = "slice"
