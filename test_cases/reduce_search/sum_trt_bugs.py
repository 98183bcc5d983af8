"""Known bugs in Paddle-TRT's converter for reduce_sum, and in TensorRT's reduce layer."""

from collections.abc import Callable
from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..dtypes import CODES
from .exported import reduced_axes

_INTEGERS = (CODES["int32"], CODES["int64"])
_ROUNDS = "TensorRT's reduce layer rounds integers above 2^24 as float32 does."


def _converts(case: t.Case) -> bool:
    x = case.input("X")
    if x.dtype in ("bool", "float16"):
        return False
    names_batch = case.attrs["reduce_all"] or {0, -x.rank} & set(case.attrs["dim"])
    return case.dynamic or (x.rank > 1 and not names_batch)


def _changes_kind(case: t.Case) -> bool:
    """Whether the sum goes from floats to integers or back. The engine ignores their widths."""
    out = case.attrs["out_dtype"]
    return out != -1 and (out in _INTEGERS) != (CODES[case.input("X").dtype] in _INTEGERS)


def _builds(case: t.Case) -> bool:
    return _converts(case) and case.input("X").rank > 0 and not _changes_kind(case)


def _keeps_batch(case: t.Case) -> bool:
    if case.dynamic or case.attrs["dim"] or not _builds(case):
        return False
    return not case.attrs["keep_dim"] or any(len(x) > 1 for x in case.input("X").arrays)


def _outgrows_float32(case: t.Case) -> bool:
    """Whether a partial sum can be rounded: none passes the sum of the terms of one sign.

    The order of the terms is TensorRT's choice, so the same case may pass in another build.
    """
    x = case.input("X")
    if CODES[x.dtype] not in _INTEGERS or not x.rank or _changes_kind(case):
        return False
    return any(
        (np.maximum(sign * a, 0).sum(reduced_axes(case), float) > 2**24).any()
        for a in x.arrays
        for sign in (1.0, -1.0)
    )


def large_integer_bugs(op: str, reduce: Callable[..., Any]) -> list[t.KnownBug]:
    """The rounding in another reduction, which `reduce` computes from an array and axes."""

    def differs(case: t.Case) -> bool:
        x, axes = case.input("X"), reduced_axes(case)
        if CODES[x.dtype] not in _INTEGERS or not x.rank or not _converts(case):
            return False
        return any(
            (
                np.trunc(reduce(a.astype("float32"), axes))
                != np.trunc(reduce(a.astype(float), axes))
            ).any()
            for a in x.arrays
        )

    return trt_bugs(f"{op}-trt-large-integers", _ROUNDS, {"mismatch": differs})


REDUCE_SUM_BUGS = [
    *trt_bugs(
        "reduce_sum-trt-scalar",
        "A scalar reaches TensorRT's reduce layer, which needs at least one dim.",
        {"crash": lambda case: _converts(case) and not case.input("X").rank},
    ),
    *trt_bugs(
        "reduce_sum-trt-out-dtype",
        "out_dtype adds no cast, and the reduce layer cannot change between floats and integers.",
        {"crash": lambda case: _converts(case) and case.input("X").rank and _changes_kind(case)},
    ),
    *trt_bugs(
        "reduce_sum-trt-static-no-axes",
        "In static mode the teller accepts an empty dim, and the batch is left unreduced.",
        {"mismatch": _keeps_batch},
    ),
    *trt_bugs(
        "reduce_sum-trt-large-integers",
        _ROUNDS,
        {"mismatch": lambda case: _converts(case) and _outgrows_float32(case)},
    ),
    t.KnownBug(
        backend="onnx-trt",
        versions={"tensorrt": "<9"},
        outcome="mismatch",
        when=_outgrows_float32,
        cause=_ROUNDS,
        case="known/reduce_sum-onnx-trt-large-integers.json",
    ),
]
