from ..versions import PADDLE_2
from .windows import SliceTest


class TestStridedSlice(SliceTest):
    op = "strided_slice"
    empty_cases = not PADDLE_2
    non_finite_cases = True
    steps = (1, 2, 2, 3, -1, -2)
    attribute_odds = 9
