import trt_ut as t

from .attention import Attention
from .pattern import Graph, Pattern


class TestRotaryAttention(Pattern):
    op = "multihead_matmul_roformer_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        attention = Attention(graph)
        x, unit = attention.input(), t.Values(low=-1, high=1)
        shape = (1, 1, attention.length, attention.head_size)
        cos, sin = graph.input(*shape, values=unit), graph.input(*shape, values=unit)

        def rotated(heads: str) -> str:
            straight = graph.op("elementwise_mul", heads, cos, axis=-1)
            first, second = graph.ops("split", {"X": heads}, ["Out", "Out"], axis=3, num=2)
            swapped = graph.op("concat", [second, first], axis=3)
            return graph.add(straight, graph.op("elementwise_mul", swapped, sin, axis=-1))

        q, k, v = (attention.project(x) for _ in range(3))
        scores = attention.product(attention.scaled(rotated(q)), rotated(k), turned=True)
        out = attention.attend(attention.masked(scores), v)
        return attention.linear(out, attention.hidden, graph.size(), bias=False)
