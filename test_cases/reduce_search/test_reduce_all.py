from .exported import logical_reduce_bugs
from .reduce import LogicalReduceTest
from .reduce_trt_bugs import int64_dim_bugs


class TestReduceAll(LogicalReduceTest):
    op = "reduce_all"
    known_bugs = [*logical_reduce_bugs(op), *int64_dim_bugs(op)]
