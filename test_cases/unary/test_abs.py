from .pointwise import NUMBERS, PointwiseTest


class TestAbs(PointwiseTest):
    op = "abs"
    dtypes = NUMBERS
