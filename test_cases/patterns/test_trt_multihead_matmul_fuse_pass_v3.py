from .attention import Attention
from .pattern import Graph, Pattern


class TestScaledProduct(Pattern):
    op = "trt_multihead_matmul_fuse_pass_v3"

    def rewritten(self, graph: Graph) -> str:
        attention = Attention(graph)
        x = attention.input()
        q, k, v = (attention.project(x) for _ in range(3))
        scores = graph.op(
            "matmul", q, k, transpose_X=False, transpose_Y=True, alpha=attention.factor
        )
        return attention.attend(attention.masked(scores), v)
