import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from .pointwise import PointwiseTest


def _has_tie_above_even(case: t.Case) -> bool:
    return bool((abs(case.input("X").values) % 2 == 0.5).any())


class TestRound(PointwiseTest):
    op = "round"
    non_finite_cases = True
    known_bugs = [
        *export_bugs(
            "round-ties",
            "ONNX rounds halves to the even neighbour, and Paddle away from zero.",
            {"mismatch": _has_tie_above_even},
            versions={"paddle": "<3"},
        ),
        *trt_bugs(
            "round-trt-ties",
            "TensorRT rounds halves to the even neighbour, and Paddle away from zero.",
            {"mismatch": _has_tie_above_even},
        ),
    ]
