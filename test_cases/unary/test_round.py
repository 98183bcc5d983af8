import trt_ut as t

from ..conv_pool.converted import trt_bug
from .exports import export_bug
from .pointwise import PointwiseTest


def _has_tie_above_even(case: t.Case) -> bool:
    return bool((abs(case.input("X").values) % 2 == 0.5).any())


class TestRound(PointwiseTest):
    op = "round"
    known_bugs = [
        *export_bug(
            "round-ties",
            _has_tie_above_even,
            "ONNX rounds halves to the even neighbour, and Paddle away from zero.",
        ),
        trt_bug(
            "round-trt-ties",
            "mismatch",
            "TensorRT rounds halves to the even neighbour, and Paddle away from zero.",
            _has_tie_above_even,
        ),
    ]
