from .transpose import Transpose


class TestTranspose2(Transpose):
    op = "transpose2"
