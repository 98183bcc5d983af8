from .pointwise import NARROW, NUMBERS, PointwiseTest


class TestSign(PointwiseTest):
    op = "sign"
    infinite_cases = True
    dtypes = NUMBERS
    rare_dtypes = NARROW
