from .pointwise import NUMBERS, PointwiseTest


class TestAbs(PointwiseTest):
    op = "abs"
    non_finite_cases = True
    dtypes = NUMBERS
