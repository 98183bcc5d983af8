from .pattern import Graph, Pattern


class TestConstants(Pattern):
    op = "constant_folding_pass"

    def rewritten(self, graph: Graph) -> str:
        draw, size = graph.draw, graph.size()
        x = graph.input(size)
        shape = draw.choice([size], [1], [])
        if draw.flag():
            made = graph.ops("fill_constant", {}, ["Out"], shape=shape, value=0.5, dtype=5)[0]
        else:
            made = graph.op("scale", graph.weight(*shape), scale=2.0, bias=1.0)
        out = x if shape else graph.op("reduce_sum", x, dim=[0], keep_dim=False, reduce_all=True)
        out = graph.op("elementwise_mul", out, made, axis=-1)
        if draw.flag():  # so that the rank of the product matters
            out = graph.op("concat", [x, out if shape else graph.op("unsqueeze2", out, axes=[0])])
        return out
