from .pool import PoolTest
from .pool_bugs import pool_bugs


class TestPool2d(PoolTest):
    op = "pool2d"
    quantized = {"X": None}
    known_bugs = pool_bugs(op)
