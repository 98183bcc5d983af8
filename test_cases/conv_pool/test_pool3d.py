from .pool import PoolTest
from .pool_bugs import POOL3D_BUGS, pool_bugs
from .pool_trt_bugs import POOL3D


class TestPool3d(PoolTest):
    op = "pool3d"
    spatial = 3
    forms = [*[""] * 100, "last", "ends", "last ends", *["explicit ends"] * 10]
    known_bugs = [*pool_bugs(op), *POOL3D_BUGS, *POOL3D]
