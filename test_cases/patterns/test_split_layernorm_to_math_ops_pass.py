from .pattern import Graph, Pattern


class TestSmallLayerNorm(Pattern):
    op = "split_layernorm_to_math_ops_pass"

    def rewritten(self, graph: Graph) -> str:
        rows, size = graph.size(), graph.size(8, 4, 128)
        source = graph.draw.choice("input", "op", "reshape")
        out = x = graph.input(graph.batch(), rows, size)
        if source == "op":
            out = graph.op("tanh", x)
        elif source == "reshape":  # as exported models have it: no size is known before the run
            (shape,) = graph.ops("shape", {"Input": x}, ["Out"])
            sizes = [
                graph.ops("slice", {"Input": shape}, ["Out"], axes=[0], starts=[i], ends=[i + 1])[0]
                for i in range(3)
            ]
            (out,) = graph.ops("reshape2", {"X": x, "ShapeTensor": sizes}, ["Out"], shape=[-1] * 3)
        axis = graph.draw.choice(2, 1) if size < 128 else 2
        return graph.layer_norm(out, size * (rows if axis == 1 else 1), axis)
