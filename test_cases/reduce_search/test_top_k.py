import trt_ut as t

from .search import TopKTest


class TestTopK(TopKTest):
    op = "top_k"
    empty_cases = True
    infinite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.top_k(draw, draw(t.FLOAT), draw.integer(1, 5), -1)
