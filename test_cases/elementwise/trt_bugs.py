"""Paddle-TRT's known bugs in the ops on two operands that broadcast."""

from collections.abc import Callable

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..causes import BYTE_INPUTS
from ..unary.exports import has_integers
from ..unary.pointwise import NARROW
from .exports import aligned


def _accepted(case: t.Case) -> bool:
    """Static mode declines a weight as X, and an input below rank 2."""
    x, y = case.input("X"), case.input("Y")
    return case.dynamic or (not x.weight and x.rank > 1 and (y.weight or y.rank > 1))


def _has_bytes(case: t.Case) -> bool:
    return case.input("X").dtype in NARROW


def byte_inputs_bugs(
    op: str, accepted: Callable[[t.Case], bool] = lambda case: case.dynamic
) -> list[t.KnownBug]:
    """`accepted` says which cases the op's teller takes."""
    return trt_bugs(
        f"{op}-trt-bytes",
        BYTE_INPUTS,
        {"build-error": lambda case: _has_bytes(case) and accepted(case)},
    )


def _weight_has_batch(case: t.Case) -> bool:
    x, y = case.input("X"), case.input("Y")
    static = not case.dynamic and _accepted(case)
    return static and y.weight and y.rank == x.rank and y.shape[0] != 1


def _floor_matters(case: t.Case) -> bool:
    if not _accepted(case) or _has_bytes(case) or _weight_has_batch(case):
        return False
    # Dividing integers truncates, which is the floor unless the signs differ.
    return any(
        ((x % y != 0) & ((x < 0) != (y < 0)) if has_integers(case) else x % y != 0).any()
        for x, y in aligned(case)
    )


def _shifted_weight_matters(case: t.Case) -> bool:
    x, y = case.input("X"), case.input("Y")
    static = not case.dynamic and _accepted(case) and not _has_bytes(case)
    if not (static and y.weight and y.rank < x.rank and case.attrs["axis"] == 0):
        return False
    try:
        return any(
            not np.array_equal(np.floor_divide(*right), np.floor_divide(*shifted))
            for right, shifted in zip(aligned(case), aligned(case, 1), strict=True)
        )
    except ValueError:  # the weight does not fit at dim 1, so there is no result to differ
        return False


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
        "In static mode axis 0 lays a shorter weight from dim 1, the first after the batch.",
        {"mismatch": _shifted_weight_matters},
    ),
    *byte_inputs_bugs("elementwise_floordiv", _accepted),
]
