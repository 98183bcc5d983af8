from .pattern import Graph, Pattern
from .windows import Windows


class TestPartition(Pattern):
    op = "layernorm_shift_partition_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        windows = Windows(graph)
        return windows.partition(windows.input())
