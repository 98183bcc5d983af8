from .transpose import Transpose, static_bool_bugs


class TestTranspose2(Transpose):
    op = "transpose2"
    non_finite_cases = True
    known_bugs = static_bool_bugs(op)
