"""How Paddle2ONNX misplaces the shorter of two operands."""

from collections.abc import Iterator
from typing import Any

import trt_ut as t

from ..bugs import export_bugs


def aligned(case: t.Case, axis: int | None = None) -> Iterator[tuple[Any, Any]]:
    """X and Y of each feed at equal rank, with the shorter at `axis`, by default the op's own."""
    start = case.attrs["axis"] if axis is None else axis
    for x, y in zip(case.input("X").arrays, case.input("Y").arrays, strict=True):
        spare = abs(x.ndim - y.ndim)
        before = spare if start < 0 else start
        short = x if x.ndim < y.ndim else y
        short = short.reshape((1,) * before + short.shape + (1,) * (spare - before))
        yield (short, y) if x.ndim < y.ndim else (x, short)


def axis_matters(case: t.Case) -> bool:
    """Whether the op's alignment differs from that of the last dims."""
    return any(
        (x.shape, y.shape) != (last_x.shape, last_y.shape)
        for (x, y), (last_x, last_y) in zip(aligned(case), aligned(case, -1), strict=True)
    )


def reshapes_y(case: t.Case) -> bool:
    x, y = case.input("X"), case.input("Y")
    return x.rank != y.rank and case.attrs["axis"] not in (-1, x.rank - 1)


def misaligned(case: t.Case) -> bool:
    if not reshapes_y(case):
        return axis_matters(case)
    x, y = case.input("X"), case.input("Y")
    return x.rank < y.rank or y.shape.count(-1) > 1


def axis_bug(op: str) -> list[t.KnownBug]:
    cause = (
        "With an axis, Y is reshaped to a constant shape, which assumes that Y is the shorter "
        "operand and has at most one dynamic dim."
    )
    outcomes = ("mismatch", "build-error", "run-error", "crash")
    when = dict.fromkeys(outcomes, misaligned)
    return export_bugs(f"{op}-axis", cause, when, backends={"crash": "onnxruntime"})
