"""Paddle-TRT's known bugs in the ops on two operands that broadcast."""

from collections.abc import Callable
from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import is_quantized
from ..unary.exports import has_integers
from ..unary.pointwise import NARROW
from .exports import aligned

_AXIS_ZERO = "In static mode axis 0 lays a shorter weight from dim 1, the first after the batch."


def _accepted(case: t.Case) -> bool:
    """Static mode declines a weight as X, and an input below rank 2."""
    x, y = case.input("X"), case.input("Y")
    return case.dynamic or (not x.weight and x.rank > 1 and (y.weight or y.rank > 1))


def _has_bytes(case: t.Case) -> bool:
    return case.input("X").dtype in NARROW


def _weight_has_batch(case: t.Case) -> bool:
    x, y = case.input("X"), case.input("Y")
    static = not case.dynamic and _accepted(case)
    return static and y.weight and y.rank == x.rank and y.shape[0] != 1


def _shifts_weight(case: t.Case) -> bool:
    """A static network with quantize ops is never built, whatever its ops."""
    x, y = case.input("X"), case.input("Y")
    static = not case.dynamic and _accepted(case) and not is_quantized(case)
    converts = static and x.dtype != "bool" and not _has_bytes(case)
    return converts and y.weight and y.rank < x.rank and case.attrs["axis"] == 0


def _shifted_weight_clashes(case: t.Case) -> bool:
    sizes = zip(case.input("X").shape[1:], case.input("Y").shape, strict=False)
    return _shifts_weight(case) and any(x != y and 1 not in (x, y) for x, y in sizes)


def _shifted_weight_matters(case: t.Case, operation: Callable[[Any, Any], Any]) -> bool:
    if not _shifts_weight(case) or _shifted_weight_clashes(case):
        return False
    return any(
        not np.array_equal(operation(*right), operation(*shifted))
        for right, shifted in zip(aligned(case), aligned(case, 1), strict=True)
    )


def _floor_matters(case: t.Case) -> bool:
    fails_to_build = _has_bytes(case) or _weight_has_batch(case) or _shifted_weight_clashes(case)
    if not _accepted(case) or fails_to_build:
        return False
    # Dividing integers truncates, which is the floor unless the signs differ.
    return any(
        ((x % y != 0) & ((x < 0) != (y < 0)) if has_integers(case) else x % y != 0).any()
        for x, y in aligned(case)
    )


def _clashes_without_first_dim(case: t.Case) -> bool:
    x, y = case.input("X"), case.input("Y")
    if case.dynamic or not _accepted(case) or y.weight or x.rank == y.rank or x.dtype == "bool":
        return False
    short, long = sorted((x.arrays[0].shape, y.arrays[0].shape), key=len)
    axis = len(long) - len(short) if case.attrs["axis"] < 0 else case.attrs["axis"]
    try:
        np.broadcast_shapes(short[1:], long[max(axis, 1) :][: len(short) - 1])
    except ValueError:
        return True
    return False


def _calibrates_fed_batch(case: t.Case) -> bool:
    x, y = case.input("X"), case.input("Y")
    static = case.usage == "calibrated" and not case.dynamic and _accepted(case)
    return static and not y.weight and y.rank == x.rank and len(y.first) != 1


ADD = [
    *trt_bugs(
        "elementwise_add-trt-static-axis-zero",
        _AXIS_ZERO,
        {"mismatch": lambda case: _shifted_weight_matters(case, np.add)},
    ),
    *trt_bugs(
        "elementwise_add-trt-calibrated-input",
        "Static calibration converts while the inputs are in scope, so a fed Y is taken for a "
        "weight, whose batch must be 1.",
        {"crash": _calibrates_fed_batch},
    ),
]
DIV = trt_bugs(
    "elementwise_div-trt-static-shorter-input",
    "In static mode a shorter input loses its first dim as the batch, wherever axis puts it.",
    {"crash": _clashes_without_first_dim},
)
FLOORDIV = [
    *trt_bugs(
        "elementwise_floordiv-trt-plain-division",
        "The converter is picked by the op's last three letters, so floordiv is converted as div.",
        {"mismatch": _floor_matters},
    ),
    *trt_bugs(
        "elementwise_floordiv-trt-static-weight",
        "In static mode the teller accepts a weight with a batch dim, which the converter refuses.",
        {"build-error": _weight_has_batch},
    ),
    *trt_bugs(
        "elementwise_floordiv-trt-static-axis-zero",
        _AXIS_ZERO,
        {
            "mismatch": lambda case: _shifted_weight_matters(case, np.floor_divide),
            "crash": _shifted_weight_clashes,
        },
    ),
    *trt_bugs(
        "elementwise_floordiv-trt-bytes",
        "The teller accepts int8 and uint8, which an engine's input cannot be.",
        {"build-error": lambda case: _has_bytes(case) and _accepted(case)},
    ),
]
