from .pattern import Graph, Pattern


class TestConvBatchNorm(Pattern):
    op = "conv_bn_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        channels, filters = graph.size(), graph.size()
        x = graph.input(graph.batch(), channels, graph.size(), graph.size())
        out = graph.conv(x, channels, filters)
        return graph.batch_norm(out, filters)
