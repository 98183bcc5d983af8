from .pointwise import PointwiseTest


class TestFloor(PointwiseTest):
    op = "floor"
    nan_cases = infinite_cases = True
