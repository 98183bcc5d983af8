from .transpose import Transpose


class TestTranspose2(Transpose):
    op = "transpose2"
    non_finite_cases = True
