from .attention import Attention
from .pattern import Graph, Pattern


class TestScaledQuery(Pattern):
    op = "trt_multihead_matmul_fuse_pass_v2"

    def rewritten(self, graph: Graph) -> str:
        attention = Attention(graph)
        x = attention.input()
        q, k, v = (attention.project(x) for _ in range(3))
        scores = attention.product(attention.scaled(q), k, turned=True)
        return attention.attend(attention.masked(scores), v)
