"""The bugs of Paddle2ONNX that several comparisons or logical ops have."""

from collections.abc import Callable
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
    def when(case: t.Case) -> bool:
        floats = case.input("X").dtype.startswith("float")
        return floats and any(((x != y) & (abs(x - y) < 1e-8)).any() for x, y in aligned(case))

    cause = "Paddle takes floats within 1e-8 for equal, and the export compares them exactly."
    return export_bugs(f"{op}-near-tie", cause, {"mismatch": when})


def ordered_booleans(op: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-bool",
        "Booleans reach an ONNX comparison that takes only numbers.",
        {"build-error": lambda case: case.input("X").dtype == "bool"},
    )


def numbers_as_truths(op: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-numbers",
        "Numbers reach an ONNX logical op that takes only booleans.",
        {"build-error": lambda case: case.input("X").dtype != "bool"},
    )
