from .pattern import Graph, Pattern


class TestResidual(Pattern):
    op = "preln_residual_bias_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        shape = (graph.batch(), graph.tokens(), size := graph.wide())
        x, y = graph.input(*shape), graph.input(*shape)
        total = graph.add(x, graph.add(y, graph.weight(size)) if graph.draw.flag() else y)
        # Unless the sum is read again, trt_skip_layernorm_fuse_pass takes it first.
        return graph.add(graph.layer_norm(total, size, 2), total)
