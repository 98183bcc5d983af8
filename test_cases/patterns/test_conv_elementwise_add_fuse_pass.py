from .pattern import Graph, Pattern


class TestConvBias(Pattern):
    op = "conv_elementwise_add_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        channels, filters = graph.size(), graph.size()
        x = graph.input(graph.batch(), channels, graph.size(), graph.size())
        return graph.add(graph.conv(x, channels, filters), graph.weight(filters), axis=1)
