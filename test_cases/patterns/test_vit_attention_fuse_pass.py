from .attention import Attention
from .pattern import Graph, Pattern


class TestPackedAttention(Pattern):
    op = "vit_attention_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        attention = Attention(graph)
        out = attention.linear(attention.input(), attention.hidden, 3 * attention.hidden)
        out = graph.reshape(out, 0, 0, 3, attention.heads, attention.head_size)
        packed = graph.transpose(out, 2, 0, 3, 1, 4)
        attrs = {"axes": [0], "decrease_axis": [0], "infer_flags": [1]}
        q, k, v = (
            graph.ops("slice", {"Input": packed}, ["Out"], starts=[i], ends=[i + 1], **attrs)[0]
            for i in range(3)
        )
        scores = attention.product(q, graph.transpose(k, 0, 1, 3, 2))
        return attention.attend(attention.scaled(scores), v)
