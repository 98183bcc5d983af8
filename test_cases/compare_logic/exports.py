"""The bugs of Paddle2ONNX that several comparisons or logical ops have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import trt_ut as t

from ..bugs import export_bugs
from ..elementwise.exports import aligned


def ignored_axis(op: str, compare: Callable[[Any, Any], Any]) -> list[t.KnownBug]:
    def when(case: t.Case) -> bool:
        pairs = zip(aligned(case), aligned(case, -1), strict=True)
        return any((compare(*right) != compare(*wrong)).any() for right, wrong in pairs)

    return export_bugs(
        f"{op}-axis", "The export ignores axis, and aligns the last dims.", {"mismatch": when}
    )


def near_ties(op: str) -> list[t.KnownBug]:
    def within(gap: float, case: t.Case) -> bool:
        floats = case.input("X").dtype.startswith("float")
        return floats and any(((x != y) & (abs(x - y) < gap)).any() for x, y in aligned(case))

    return [
        *export_bugs(
            f"{op}-near-tie",
            "Paddle takes floats within 1e-8 for equal, and the export compares them exactly.",
            {"mismatch": partial(within, 1e-8)},
            versions={"paddle": "<3"},
        ),
        *export_bugs(
            f"{op}-nearer-tie",
            "Paddle 3 takes floats within 1e-15 for equal, and the export compares them exactly.",
            {"mismatch": partial(within, 1e-15)},
            versions={"paddle": ">=3"},
        ),
    ]
