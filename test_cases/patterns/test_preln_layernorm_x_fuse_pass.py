from .pattern import Graph, Pattern
from .windows import Windows


class TestSumIntoWindows(Pattern):
    op = "preln_layernorm_x_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        windows = Windows(graph)
        then = graph.draw.choice(windows.partition, windows.merge)
        return then(graph.add(windows.input(), windows.input()))
