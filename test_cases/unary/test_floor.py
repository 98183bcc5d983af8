from .pointwise import PointwiseTest


class TestFloor(PointwiseTest):
    op = "floor"
    non_finite_cases = True
