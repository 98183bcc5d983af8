from .pool import PoolTest
from .pool_bugs import pool_bugs
from .pool_trt_bugs import POOL2D


class TestPool2d(PoolTest):
    op = "pool2d"
    quantized = {"X": None}
    known_bugs = [*pool_bugs(op), *POOL2D]
