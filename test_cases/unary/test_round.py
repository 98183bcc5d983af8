from .pointwise import PointwiseTest


class TestRound(PointwiseTest):
    op = "round"
