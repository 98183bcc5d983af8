from .pointwise import PointwiseTest


class TestFloor(PointwiseTest):
    op = "floor"
