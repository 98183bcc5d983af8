from .attention import Attention
from .pattern import Graph, Pattern


class TestFlashAttention(Pattern):
    op = "trt_flash_multihead_matmul_fuse_pass"

    def rewritten(self, graph: Graph) -> str:
        attention = Attention(graph, 40, 64, 80)
        x = attention.input()
        return attention.unmasked(*(attention.project(x, bias=False) for _ in range(3)))
