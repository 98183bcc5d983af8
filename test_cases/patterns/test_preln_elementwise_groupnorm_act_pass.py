from .pattern import Graph, Pattern


class TestResidualGroupNorm(Pattern):
    op = "preln_elementwise_groupnorm_act_pass"

    def rewritten(self, graph: Graph) -> str:
        shape = graph.image()
        total = graph.add(graph.input(*shape), graph.input(*shape))
        out = graph.group_norm(total, shape[1])
        out = graph.op("silu", out) if graph.draw.flag() else out
        return graph.add(out, total) if graph.draw.flag() else out
