from .pattern import Graph, Pattern


class TestSkipLayerNorm(Pattern):
    op = "trt_skip_layernorm_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        rows, size = [graph.batch(), graph.tokens()][: graph.draw.choice(2, 2, 1)], graph.wide()
        out = graph.add(graph.input(*rows, size), graph.input(*rows, size))
        return graph.layer_norm(out, size, len(rows))
