from .attention import Attention
from .pattern import Graph, Pattern


class TestCrossAttention(Pattern):
    op = "trt_cross_multihead_matmul_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        attention, features = Attention(graph, 40, 64, 80), graph.size(8, 16)
        q = attention.project(attention.input(), bias=False)
        context = graph.input(attention.batch, graph.tokens(), features)
        k, v = (attention.project(context, features, bias=False) for _ in range(2))
        return attention.unmasked(q, k, v)
