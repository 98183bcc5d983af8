"""Layers that read an image between its pixels."""

from __future__ import annotations

import math

import numpy as np

from ..data import Array, Settings
from .library import operator
from .rules import chosen, integers, need, of_kind, output_shape

_ROUNDINGS = {
    "CEIL": "ceil", "FLOOR": "floor", "HALF_DOWN": "round_prefer_floor",
    "HALF_UP": "round_prefer_ceil",
}  # fmt: skip
_OUTSIDE = {"CLAMP": "border", "FILL": "zeros", "REFLECT": "reflection"}


def resize(s: Settings, x: Array) -> Array:
    """One axis after another, which lets any of them change."""
    of_kind("f", x)
    if "scales" in s:
        need(len(s["scales"]) == x.ndim, "it needs a scale for each dim")
        sizes = (np.array(s["scales"], np.float32) * np.array(x.shape, "f")).astype(int).tolist()
    else:
        need(len(sizes := integers(s["shape"])) == x.ndim, "it needs a size for each dim")
    if not math.prod(output_shape(sizes)):
        return np.empty(sizes, x.dtype)
    for axis, size in enumerate(sizes):
        if size != x.shape[axis]:
            first = size == 1 and s["selector_for_single_pixel"] == "UPPER"
            x = x.take([0], axis) if first else _resized(s, x, axis, size)
    return x


def _resized(s: Settings, x: Array, axis: int, size: int) -> Array:
    rows = x.reshape(1, math.prod(x.shape[:axis]), x.shape[axis], -1)
    result = operator(
        "Resize",
        rows,
        None,
        None,
        np.array([*rows.shape[:2], size, rows.shape[3]], np.int64),
        mode=s["resize_mode"].lower(),
        coordinate_transformation_mode=s["coordinate_transformation"].lower(),
        nearest_mode=chosen(_ROUNDINGS, s["nearest_rounding"]),
        cubic_coeff_a=s["cubic_coeff"],
        exclude_outside=int(s["exclude_outside"]),
    )
    return result.reshape(*x.shape[:axis], size, *x.shape[axis + 1 :])


def grid_sample(s: Settings, x: Array, grid: Array) -> Array:
    of_kind("f", x, grid)
    fits = x.ndim == grid.ndim == grid.shape[-1] + 2 and len(x) == len(grid)
    need(fits, "its grid does not fit its input")
    return operator(
        "GridSample",
        x,
        grid,
        mode=s["interpolation_mode"].lower(),
        padding_mode=chosen(_OUTSIDE, s["sample_mode"]),
        align_corners=int(s["align_corners"]),
    )
