from .identity import Identity


class TestAssign(Identity):
    op = "assign"
