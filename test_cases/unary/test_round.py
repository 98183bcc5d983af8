from .pointwise import PointwiseTest


class TestRound(PointwiseTest):
    op = "round"
    non_finite_cases = True
