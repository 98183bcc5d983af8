"""Layers that add up or compare along axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..data import Array, NetworkError, Settings
from .rules import axes_in, broadcastable, chosen, need, of_kind

_REDUCTIONS: dict[str, np.ufunc] = {
    "AVG": np.add, "MAX": np.fmax, "MIN": np.fmin, "PROD": np.multiply, "SUM": np.add,
}  # fmt: skip


def _wide(x: Array) -> Array:
    """The order of a sum is TensorRT's choice, so none of its rounding is imitated."""
    return x.astype(np.float64) if x.dtype.kind == "f" else x


def reduce(s: Settings, x: Array) -> Any:
    of_kind("fi", x)
    axes = axes_in(s["axes"], x.ndim)
    result = chosen(_REDUCTIONS, s["op"]).reduce(_wide(x), axes, keepdims=s["keep_dims"])
    return result / np.prod([x.shape[axis] for axis in axes]) if s["op"] == "AVG" else result


def cumulative(s: Settings, x: Array, axis: Array) -> Array:
    along, order = int(axis), slice(None, None, -1 if s["reverse"] else 1)
    rows = np.moveaxis(_wide(x), along, 0)[order]
    sums = chosen({"SUM": np.cumsum}, s["op"])(rows, 0)
    if s["exclusive"]:
        sums = np.concatenate([np.zeros_like(sums[:1]), sums[:-1]])
    return np.moveaxis(sums[order], 0, along)


def softmax(s: Settings, x: Array) -> Any:
    of_kind("f", x)
    need(len(axes := axes_in(s["axes"], x.ndim)) == 1, "it takes one axis")
    terms = np.exp(_wide(x) - x.max(axes, keepdims=True, initial=-np.inf))
    return terms / terms.sum(axes, keepdims=True)


def normalization(s: Settings, x: Array, scale: Array, bias: Array) -> Any:
    """With several groups, the channels of each are normalized together."""
    of_kind("f", x, scale, bias)
    axes, groups, rows = axes_in(s["axes"], x.ndim), s["num_groups"], _wide(x)
    if groups > 1:
        need(x.ndim > 1 and x.shape[1] % groups == 0, "its groups do not divide the channels")
        rows = rows.reshape(len(x), groups, -1, *x.shape[2:])
        axes = (2, *(axis + 1 for axis in axes if axis > 1))
        if scale.shape[1:2] == bias.shape[1:2] == (groups,):
            scale, bias = (each.repeat(x.shape[1] // groups, 1) for each in (scale, bias))
    broadcastable(x.shape, scale.shape, bias.shape)
    centred = rows - rows.mean(axes, keepdims=True)
    deviation = np.sqrt(np.square(centred).mean(axes, keepdims=True) + s["epsilon"])
    return (centred / deviation).reshape(x.shape) * scale + bias


def matrix_multiply(s: Settings, a: Array, b: Array) -> Any:
    of_kind("f", a, b)
    vectors = [axis for axis, name in ((-2, "op0"), (-1, "op1")) if s[name] == "VECTOR"]
    a, b = _matrices(a, s["op0"], -2), _matrices(b, s["op1"], -1)
    broadcastable(a.shape[:-2], b.shape[:-2])
    need(a.shape[-1] == b.shape[-2], "the inner dims differ")
    return (a @ b).squeeze(tuple(vectors))


def _matrices(x: Array, operation: str, new_axis: int) -> Array:
    need(x.ndim > (operation != "VECTOR"), "an input has too few dims")
    if operation == "VECTOR":
        return np.expand_dims(_wide(x), new_axis)
    return np.swapaxes(_wide(x), -1, -2) if operation == "TRANSPOSE" else _wide(x)


def einsum(s: Settings, *operands: Array) -> Any:
    of_kind("f", *operands)
    try:
        return np.einsum(s["equation"], *map(_wide, operands))
    except ValueError:
        raise NetworkError("its inputs do not fit its equation") from None
