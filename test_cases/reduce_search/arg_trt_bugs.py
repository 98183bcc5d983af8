"""Known bugs in Paddle-TRT's converters for arg_max and arg_min, which differ only in direction."""

import math

import trt_ut as t

from ..bugs import trt_bugs
from ..causes import NEGATIVE_BATCH_AXIS


def _converts(case: t.Case) -> bool:
    x = case.input("X")
    takes_rank = case.dynamic or x.rank > 1
    takes_attributes = case.attrs["axis"] != 0 and not case.attrs["flatten"]
    return x.dtype.startswith("float") and takes_rank and takes_attributes


def _axis(case: t.Case) -> int:
    return int(case.attrs["axis"]) % max(case.input("X").rank, 1)


def _has_low_rank(case: t.Case) -> bool:
    return _converts(case) and case.input("X").rank < 2


def _searches_batch(case: t.Case) -> bool:
    return _converts(case) and not case.dynamic and _axis(case) == 0


def _has_early_axis(case: t.Case) -> bool:
    return _converts(case) and case.dynamic and _axis(case) < case.input("X").rank - 4


def _has_several_wildcards(case: t.Case) -> bool:
    kept = [size for axis, size in enumerate(case.input("X").shape) if axis != _axis(case)]
    return _converts(case) and case.dynamic and not case.attrs["keepdims"] and kept.count(-1) > 1


def _folds_leading_dims(case: t.Case) -> bool:
    x = case.input("X")
    return (
        _converts(case)
        and not _has_several_wildcards(case)
        and _axis(case) == x.rank - 4
        and any(math.prod(array.shape[:-4]) > 1 for array in x.arrays)
    )


_BUGS = {
    "low-rank": (
        "crash",
        _has_low_rank,
        "An input of rank below 2 reaches TensorRT's TopK layer, which needs two dims.",
    ),
    "static-batch": (
        "crash",
        _searches_batch,
        NEGATIVE_BATCH_AXIS,
    ),
    "early-axis": (
        "crash",
        _has_early_axis,
        "An axis before the last four reaches TensorRT's TopK layer, which cannot search it.",
    ),
    "dynamic-dims": (
        "crash",
        _has_several_wildcards,
        "Without keepdims, the result is reshaped with a -1 for each dynamic dim.",
    ),
    "folded-dims": (
        "mismatch",
        _folds_leading_dims,
        "Along axis -4, TensorRT's TopK layer searches the dims before it too.",
    ),
}


def arg_trt_bugs(op: str, *names: str) -> list[t.KnownBug]:
    """The named bugs, each of which needs a pinned case of this op."""
    bugs = []
    for name in names:
        outcome, when, cause = _BUGS[name]
        bugs += trt_bugs(f"{op}-trt-{name}", cause, {outcome: when})
    return bugs
