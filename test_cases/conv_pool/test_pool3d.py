from .pool import PoolTest


class TestPool3d(PoolTest):
    op = "pool3d"
    spatial = 3
