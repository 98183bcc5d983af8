import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..unary.pointwise import PointwiseTest, rank_is_accepted


def _falls_below(case: t.Case, single: float, half: float) -> bool:
    return bool(case.input("X").values.min() < (single if case.precision == "fp32" else half))


def _converts_small_sigmoid(case: t.Case) -> bool:
    # TensorRT's sigmoid has the larger absolute error, so the log shows it sooner.
    return rank_is_accepted(case) and case.input("X").rank > 0 and _falls_below(case, -1.8, -12)


class TestLogsigmoid(PointwiseTest):
    op = "logsigmoid"
    huge_cases = True
    known_bugs = [
        *export_bugs(
            "logsigmoid-negative",
            "The export takes the log of a sigmoid, which loses its digits and then becomes 0.",
            {"mismatch": lambda case: _falls_below(case, -6, -12)},
        ),
        *trt_bugs(
            "logsigmoid-trt-negative",
            "The converter takes the log of a sigmoid, which loses its digits and then becomes 0.",
            {"mismatch": _converts_small_sigmoid},
        ),
    ]
