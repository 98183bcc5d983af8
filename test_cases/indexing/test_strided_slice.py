from .windows import SliceTest


class TestStridedSlice(SliceTest):
    op = "strided_slice"
    steps = (1, 2, 2, 3, -1, -2)
    attribute_odds = 9
