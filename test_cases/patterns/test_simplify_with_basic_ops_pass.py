from .pattern import Graph, Pattern


class TestDropout(Pattern):
    op = "simplify_with_basic_ops_pass"

    def rewritten(self, graph: Graph) -> str:
        draw, x = graph.draw, graph.input(graph.batch(), graph.size())
        out = graph.op(
            "dropout",
            graph.op("tanh", x) if draw.flag() else x,
            is_test=True,
            dropout_prob=draw.choice(0.5, 0.125),
            dropout_implementation=draw.choice("upscale_in_train", "downgrade_in_infer"),
        )
        return graph.op("relu", out)
