from .pattern import Graph, Pattern
from .windows import Windows


class TestJoinWindows(Pattern):
    op = "reverse_roll_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        windows = Windows(graph)
        count = windows.batch * windows.across**2
        return windows.join(graph.input(count, windows.window**2, windows.channels))
