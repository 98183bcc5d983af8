from .pool import PoolTest


class TestPool2d(PoolTest):
    op = "pool2d"
    quantized = {"X": None}
