import trt_ut as t

from ..versions import PADDLE_2
from .search import TopKTest


class TestTopKV2(TopKTest):
    op = "top_k_v2"
    empty_cases = not PADDLE_2
    infinite_cases = True
    no_effect = {"sorted": "Any order is right where it is false, the sorted one included."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        largest, ordered = not draw.flag(), not draw.flag(10)
        dtype, rank = draw(t.NUMERIC), draw.choice(2, 1, 1, 2, 3, 3, 4, 5, 0)
        axis = draw.axis(rank)
        return self.top_k(draw, dtype, rank, axis, axis=axis, largest=largest, sorted=ordered)
