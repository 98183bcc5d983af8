from .identity import Identity


class TestShareData(Identity):
    op = "share_data"
