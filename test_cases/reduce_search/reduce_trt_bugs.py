"""Paddle-TRT's known bugs that several reductions share."""

from collections.abc import Callable
from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..unary.exports import has_integers
from .exported import reduced_axes

ROUNDS = "TensorRT's reduce layer rounds integers above 2^24 as float32 does."


def converts(case: t.Case) -> bool:
    """Whether the teller accepts a reduction of numbers."""
    x = case.input("X")
    if x.dtype in ("bool", "float16"):
        return False
    names_batch = case.attrs["reduce_all"] or {0, -x.rank} & set(case.attrs["dim"])
    return case.dynamic or (x.rank > 1 and not names_batch)


def keeps_batch(case: t.Case) -> bool:
    if case.dynamic or case.attrs["dim"] or not converts(case):
        return False
    return not case.attrs["keep_dim"] or any(len(x) > 1 for x in case.input("X").arrays)


def _reads_dim(case: t.Case) -> bool:
    """In static mode the teller reads it, before it looks at the dtype."""
    x = case.input("X")
    return x.dtype == "bool" if case.dynamic else x.rank > 1 and not case.attrs["reduce_all"]


def no_axes_bugs(op: str, when: Callable[[t.Case], bool] = keeps_batch) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-static-no-axes",
        "In static mode the teller accepts an empty dim, and the batch is left unreduced.",
        {"mismatch": when},
    )


def large_integer_bugs(op: str, reduce: Callable[..., Any]) -> list[t.KnownBug]:
    """`reduce` computes the op from an array and axes."""

    def differs(case: t.Case) -> bool:
        x, axes = case.input("X"), reduced_axes(case)
        if not has_integers(case) or not x.rank or not converts(case):
            return False
        return any(
            (
                np.trunc(reduce(a.astype("float32"), axes))
                != np.trunc(reduce(a.astype(float), axes))
            ).any()
            for a in x.arrays
        )

    return trt_bugs(f"{op}-trt-large-integers", ROUNDS, {"mismatch": differs})


def int64_dim_bugs(op: str) -> list[t.KnownBug]:
    """For reduce_all and reduce_any, whose `dim` is int64 in every model that Paddle saves."""
    return trt_bugs(
        f"{op}-trt-int64-dim",
        "The teller and the converter read dim as int32, though the op stores it as int64.",
        {"build-error": _reads_dim},
    )
