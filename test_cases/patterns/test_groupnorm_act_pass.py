from .pattern import Graph, Pattern


class TestGroupNormSilu(Pattern):
    op = "groupnorm_act_pass"

    def rewritten(self, graph: Graph) -> str:
        shape = graph.image()
        return graph.op("silu", graph.group_norm(graph.input(*shape), shape[1]))
