from .pool import PoolTest


class TestPool3d(PoolTest):
    op = "pool3d"
    spatial = 3
    forms = [*[""] * 100, "last", "ends", "last ends", *["explicit ends"] * 10]
