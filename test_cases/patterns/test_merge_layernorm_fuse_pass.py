from .pattern import Graph, Pattern
from .windows import Windows


class TestMerge(Pattern):
    op = "merge_layernorm_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        windows = Windows(graph)
        return windows.merge(windows.input())
