from .pattern import Graph, Pattern


class TestChannelBiasGroupNorm(Pattern):
    op = "elementwise_groupnorm_act_pass"

    def rewritten(self, graph: Graph) -> str:
        batch, channels, *_ = shape = graph.image()
        x = graph.input(*shape)
        if graph.draw.flag():
            out = graph.add(x, graph.input(batch, channels), axis=0)
        else:
            out = graph.add(x, graph.input(batch, channels, 1, 1))
        return graph.op("silu", graph.group_norm(out, channels))
