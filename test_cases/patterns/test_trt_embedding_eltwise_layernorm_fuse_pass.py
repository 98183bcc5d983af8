import trt_ut as t

from .pattern import Graph, Pattern, Size


class TestEmbeddings(Pattern):
    op = "trt_embedding_eltwise_layernorm_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        op, count = graph.draw.choice("lookup_table_v2", "lookup_table"), graph.size(2, 3, 4)
        shape: list[Size] = [graph.batch(), graph.tokens(), *[1] * (op == "lookup_table")]
        size, padding = graph.size(8, 4, 32), graph.draw.choice(-1, -1, 0)

        def embedding() -> str:
            rows = graph.size()
            ids = graph.input(*shape, dtype="int64", values=t.Indices(rows))
            table = graph.weight(rows, size)
            return graph.ops(op, {"Ids": ids, "W": table}, ["Out"], padding_idx=padding)[0]

        out = embedding()
        for _ in range(count - 1):
            out = graph.add(out, embedding())
        return graph.layer_norm(out, size, 2)
