from .pattern import Graph, Pattern


class TestChannelsLast(Pattern):
    op = "trt_support_nhwc_pass"

    def rewritten(self, graph: Graph) -> str:
        draw, channels = graph.draw, graph.size()
        out = graph.input(graph.batch(), graph.size(), graph.size(), channels)
        first, second = draw.choice("conv", "norm", "pool"), draw.choice("", "bias", "relu", "norm")
        for kind in (first, second):
            if kind == "conv":
                out = graph.conv(out, channels, channels, "NHWC")
            elif kind == "norm":
                out = graph.batch_norm(out, channels, "NHWC")
            elif kind == "pool":
                window = {"ksize": [2, 2], "strides": [1, 1], "paddings": [0, 0]}
                out = graph.op("pool2d", out, pooling_type="avg", data_format="NHWC", **window)
            elif kind:
                out = (
                    graph.add(out, graph.weight(channels))
                    if kind == "bias"
                    else graph.op(kind, out)
                )
        return out
