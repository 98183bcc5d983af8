from .pattern import Graph, Pattern


class TestAdaptivePool(Pattern):
    op = "adaptive_pool2d_convert_global_pass"

    def rewritten(self, graph: Graph) -> str:
        x = graph.input(graph.batch(), graph.size(), graph.size(), graph.size())
        return graph.op(
            "pool2d",
            graph.op("relu", x),
            pooling_type="avg",
            ksize=[1, 1],
            strides=[1, 1],
            paddings=[0, 0],
            adaptive=True,
            global_pooling=False,
            data_format="NCHW",
        )
