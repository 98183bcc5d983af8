"""Layers that read an image between its pixels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping

import numpy as np

from ..data import Array, Settings
from .library import operator
from .rules import chosen, integers, need, of_kind, output_shape

_ROUNDINGS: Mapping[str, Callable[[Array], Array]] = {
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "HALF_DOWN": lambda at: np.ceil(at - 0.5),
    "HALF_UP": lambda at: np.floor(at + 0.5),
}
_OUTSIDE = {"CLAMP": "border", "FILL": "zeros", "REFLECT": "reflection"}


def resize(s: Settings, x: Array) -> Array:
    """One axis after another, which lets any of them change."""
    of_kind("f", x)
    scales = np.array(s.get("scales", ()), np.float32)
    if "scales" in s:
        need(len(scales) == x.ndim, "it needs a scale for each dim")
        sizes = (scales * np.array(x.shape, np.float32)).astype(int).tolist()
    else:
        need(len(sizes := integers(s["shape"])) == x.ndim, "it needs a size for each dim")
    if not math.prod(output_shape(sizes)):
        return np.empty(sizes, x.dtype)
    for axis, (size, scale) in enumerate(itertools.zip_longest(sizes, scales)):
        if size == 1 and s["selector_for_single_pixel"] == "UPPER":
            x = x.take([0], axis)
        elif size != x.shape[axis] or scale not in (None, 1):
            x = (_nearest if s["resize_mode"] == "NEAREST" else _blended)(s, x, axis, size, scale)
    return x


def _nearest(s: Settings, x: Array, axis: int, size: int, scale: float | None) -> Array:
    """ONNX Runtime divides where TensorRT multiplies, and would pick another pixel at an edge."""
    way, length = s["coordinate_transformation"], x.shape[axis]
    if way == "ALIGN_CORNERS":
        step = np.float32(length - 1) / np.float32(max(size - 1, 1))
    else:
        step = np.float32(1) / np.float32(scale) if scale else np.float32(length) / np.float32(size)
    half = np.float32(0.5 * (way == "HALF_PIXEL"))
    at = chosen(_ROUNDINGS, s["nearest_rounding"])(
        (np.arange(size, dtype="f") + half) * step - half
    )
    return x.take(at.astype(int), axis, mode="clip")


def _blended(s: Settings, x: Array, axis: int, size: int, scale: float | None) -> Array:
    if s["coordinate_transformation"] == "ALIGN_CORNERS":
        if size == x.shape[axis]:
            return x
        scale = None
    rows = x.reshape(1, math.prod(x.shape[:axis]), x.shape[axis], -1)
    if scale and size == x.shape[axis]:  # ONNX Runtime copies what keeps its shape
        rows = np.concatenate([rows, rows[:, :, -1:].repeat(math.ceil(1 / (scale - 1)) + 1, 2)], 2)
    result = operator(
        "Resize",
        rows,
        None,
        np.array([1, 1, scale, 1], np.float32) if scale else None,
        None if scale else np.array([*rows.shape[:2], size, rows.shape[3]], np.int64),
        mode=s["resize_mode"].lower(),
        coordinate_transformation_mode=s["coordinate_transformation"].lower(),
        cubic_coeff_a=s["cubic_coeff"],
        exclude_outside=int(s["exclude_outside"]),
    )
    return result[:, :, :size].reshape(*x.shape[:axis], size, *x.shape[axis + 1 :])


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
