from .pattern import Graph, Pattern


class TestChannelShuffle(Pattern):
    op = "shuffle_channel_detect_pass"

    def rewritten(self, graph: Graph) -> str:
        groups, members, height, width = (graph.size() for _ in range(4))
        batch = graph.draw.choice(-1, 0)
        x = graph.input(graph.batch(), groups * members, height, width)
        apart = graph.op("reshape2", x, shape=[batch, groups, members, height, width])
        turned = graph.op("transpose2", apart, axis=[0, 2, 1, 3, 4])
        return graph.op("reshape2", turned, shape=[batch, groups * members, height, width])
