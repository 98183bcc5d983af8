from .pattern import Graph, Pattern


class TestImageToTokens(Pattern):
    op = "trans_layernorm_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        channels, height, width = graph.wide(), graph.size(), graph.size()
        out = graph.transpose(graph.input(graph.batch(), channels, height, width), 0, 2, 3, 1)
        if graph.draw.flag():
            out = graph.op("flatten_contiguous_range", out, start_axis=1, stop_axis=2)
        else:
            out = graph.reshape(out, -1, height * width, channels)
        return graph.layer_norm(out, channels, 2)
