from .pointwise import NARROW, NUMBERS, PointwiseTest


class TestSign(PointwiseTest):
    op = "sign"
    dtypes = NUMBERS
    rare_dtypes = NARROW
