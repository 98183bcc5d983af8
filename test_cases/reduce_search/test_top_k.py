import trt_ut as t

from .search import TopKTest
from .top_k_trt_bugs import k_tensor_bugs


class TestTopK(TopKTest):
    op = "top_k"
    known_bugs = k_tensor_bugs(op)

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.top_k(draw, draw(t.FLOAT), draw.integer(1, 5), -1)
