"""Layers that make, move or cut tensors, and compute nothing from their values."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..data import Array, Settings, UnsupportedError
from .rules import axis_in, chosen, integers, need, of_kind, output_shape

# What an index means that may lie outside an axis of that length.
_OUT_OF_BOUNDS: Mapping[str, Callable[[Array, int], Any]] = {
    "CLAMP": lambda at, length: np.clip(at, 0, length - 1),
    "FILL": lambda at, length: np.where((at < 0) | (at >= length), length, at),
    "REFLECT": lambda at, length: length - 1 - abs(at % max(2 * length - 2, 1) - length + 1),
    "WRAP": lambda at, length: at % length,
}


def identity(s: Settings, x: Array) -> Array:
    """It casts if its output has another dtype, as any layer does."""
    return x


def constant(s: Settings) -> Array:
    need(s["weights"].size == math.prod(s["shape"]), "its weights do not fill its shape")
    return np.reshape(s["weights"], s["shape"])


def shape(s: Settings, x: Array) -> Array:
    return np.array(x.shape, np.int32)


def fill(s: Settings) -> Any:
    if s["operation"] != "LINSPACE":
        raise UnsupportedError(s["operation"])
    sizes, steps = output_shape(integers(s["shape"])), np.ravel(s["beta"])
    need(np.ndim(s["alpha"]) == 0, "its start is no scalar")
    need(len(steps) == len(sizes), "it needs a step for each dim")
    return s["alpha"] + np.tensordot(steps, np.indices(sizes), 1)


def concatenation(s: Settings, *parts: Array) -> Array:
    of_kind("fib", *parts)
    axis = axis_in(s["axis"], parts[0].ndim)
    others = {(part.ndim, part.shape[:axis], part.shape[axis + 1 :]) for part in parts}
    need(len(others) == 1, "its inputs differ outside its axis")
    return np.concatenate(parts, axis)


def shuffle(s: Settings, x: Array) -> Array:
    x = _transposed(x, s["first_transpose"])
    if s["reshape_dims"] is not None:
        sizes = integers(s["reshape_dims"])
        if 0 in sizes and s["zero_is_placeholder"]:
            need(0 not in sizes[x.ndim :], "a 0 stands for a dim that the input lacks")
            sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
        known = math.prod(size for size in sizes if size != -1)
        need(min(sizes, default=0) >= -1 and sizes.count(-1) < 2, "a size is negative")
        fits = known and x.size % known == 0 if -1 in sizes else known == x.size
        need(fits, "the reshape would change the volume")
        x = x.reshape(sizes)
    return _transposed(x, s["second_transpose"])


def _transposed(x: Array, order: Sequence[int]) -> Array:
    need(sorted(order := order[: x.ndim]) == [*range(x.ndim)], "its transpose is no permutation")
    return x.transpose(order)


def squeeze(s: Settings, x: Array, axes: Array | None = None) -> Array:
    if axes is None:
        return x.squeeze()
    need(all(x.shape[axis] == 1 for axis in axes.flat), "a dim to drop is not 1")
    return x.squeeze(tuple(axes.flat))


def unsqueeze(s: Settings, x: Array, axes: Array) -> Array:
    return np.expand_dims(x, tuple(axes.flat))


def slice_(s: Settings, x: Array) -> Array:
    axes = range(x.ndim) if s.get("axes") is None else integers(s["axes"])
    starts, sizes, strides = (integers(s[name]) for name in ("start", "shape", "stride"))
    need(len(starts) == len(sizes) == len(strides) == len(axes), "it needs bounds for each dim")
    for axis, start, size, stride in zip(axes, starts, output_shape(sizes), strides, strict=True):
        length, last = x.shape[axis], start + stride * (size - 1)
        if (start, size, stride) == (0, length, 1):
            continue
        at = start + stride * np.arange(size)
        if size and not (0 <= start < length and 0 <= last < length):
            need(s["mode"] not in ("DEFAULT", "STRICT_BOUNDS"), "it reads out of bounds")
            at = chosen(_OUT_OF_BOUNDS, s["mode"])(at, length)
            if s["mode"] == "FILL":  # from one more row
                x = np.insert(x, length, np.reshape(s.get("fill", 0), ()), axis)
        x = x.take(at, axis)
    return x


def padding(s: Settings, x: Array) -> Array:
    """Of the last two dims. A negative padding cuts."""
    need(x.ndim >= 4 and len(s["pre_padding_nd"]) == 2, "it pads the last two of four dims")
    before, after = ([0] * (x.ndim - 2) + s[f"{end}_padding_nd"] for end in ("pre", "post"))
    window = {
        "start": [-size for size in before],
        "shape": [*map(sum, zip(before, x.shape, after, strict=True))],
        "stride": [1] * x.ndim,
    }
    return slice_({**window, "mode": "FILL"}, x)
