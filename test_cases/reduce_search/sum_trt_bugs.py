"""Known bugs in Paddle-TRT's converter for reduce_sum, and in TensorRT's reduce layer."""

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..dtypes import CODES
from .exported import reduced_axes
from .reduce_trt_bugs import ROUNDS, converts, keeps_batch, no_axes_bugs

_INTEGERS = (CODES["int32"], CODES["int64"])


def _changes_kind(case: t.Case) -> bool:
    """Whether the sum goes from floats to integers or back. The engine ignores their widths."""
    out = case.attrs["out_dtype"]
    return out != -1 and (out in _INTEGERS) != (CODES[case.input("X").dtype] in _INTEGERS)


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


REDUCE_SUM_BUGS = [
    *trt_bugs(
        "reduce_sum-trt-out-dtype",
        "out_dtype adds no cast, and the reduce layer cannot change between floats and integers.",
        {"crash": lambda case: converts(case) and case.input("X").rank and _changes_kind(case)},
    ),
    *no_axes_bugs("reduce_sum", lambda case: keeps_batch(case) and not _changes_kind(case)),
    *trt_bugs(
        "reduce_sum-trt-large-integers",
        ROUNDS,
        {"mismatch": lambda case: converts(case) and _outgrows_float32(case)},
    ),
    t.KnownBug(
        backend="onnx-trt",
        versions={"tensorrt": "<9"},
        outcome="mismatch",
        when=_outgrows_float32,
        cause=ROUNDS,
        case="known/reduce_sum-onnx-trt-large-integers.json",
    ),
]
