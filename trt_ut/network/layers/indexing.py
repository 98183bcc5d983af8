"""Layers that take or give indices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data import Array, Settings, UnsupportedError
from .rules import axes_in, axis_in, need, of_kind, output_shape

_MAX_K = 3840


def gather(s: Settings, x: Array, indices: Array) -> Array:
    """An index may count from the end. One that is out of bounds gives 0."""
    if s["num_elementwise_dims"]:
        raise UnsupportedError("elementwise dims")
    if s["mode"] == "DEFAULT":
        axis = axis_in(s["axis"], x.ndim)
        places, inside = _bounded([indices], x.shape[axis:])
        values, later = x.take(places[0], axis), x.ndim - axis - 1
    else:
        places, inside = _places(s, x, indices)
        values, later = x[places], x.ndim - len(places)
    if inside.all():
        return np.asarray(values)
    return np.where(inside.reshape(inside.shape + (1,) * later), values, x.dtype.type(0))


def scatter(s: Settings, x: Array, indices: Array, updates: Array) -> Array:
    of_kind("fib", x, updates)
    places, inside = _places(s, x, indices)
    need(inside.all(), "an index is out of bounds")
    need(x[places].shape == updates.shape, "its updates do not fit its indices")
    result = x.copy()
    result[places] = updates
    if not np.array_equal(result[places], updates.astype(x.dtype), equal_nan=True):
        raise UnsupportedError("several updates of one element")
    return result


def _places(s: Settings, x: Array, indices: Array) -> tuple[tuple[Array, ...], Array]:
    """For NumPy's indexing, and which of them lie in the tensor."""
    if s["mode"] == "ND":
        need(indices.ndim and indices.shape[-1] <= x.ndim, "its indices are too long for its input")
        return _bounded([indices[..., axis] for axis in range(indices.shape[-1])], x.shape)
    axis = axis_in(s["axis"], x.ndim)
    need(indices.ndim == x.ndim, "its indices and its input differ in rank")
    longer = np.delete(np.greater(indices.shape, x.shape), axis).any()
    need(not longer, "its indices are larger than its input outside its axis")
    others = np.indices(indices.shape, sparse=True)
    return _bounded([*others[:axis], indices, *others[axis + 1 :]], x.shape)


def _bounded(places: Sequence[Array], shape: Sequence[int]) -> tuple[tuple[Array, ...], Array]:
    of_kind("i", *places)
    inside = np.asarray(True)
    for each, length in zip(places, shape, strict=False):
        inside = inside & (-length <= each) & (each < length)
    return tuple(each * inside for each in places), np.asarray(inside)


def top_k(s: Settings, x: Array) -> tuple[Array, Array]:
    of_kind("fi", x)
    axes, k = axes_in(s["axes"], x.ndim), int(np.reshape(s["k"], ()))
    need(len(axes) == 1, "it takes one axis")
    need(0 <= k <= min(x.shape[axes[0]], _MAX_K), "k is out of range")
    keys = -x.astype(np.float64) if s["op"] == "MAX" else x
    order = np.argsort(keys, axes[0], kind="stable").take(range(k), axes[0])
    return np.take_along_axis(x, order, axes[0]), order


def one_hot(s: Settings, indices: Array, values: Array, depth: Array) -> Any:
    of_kind("i", indices, depth)
    need(values.shape == (2,) and depth.size == 1, "it takes two values and one depth")
    need(-indices.ndim - 1 <= s["axis"] <= indices.ndim, "its axis is out of range")
    classes = output_shape([*indices.shape, depth.item()])[-1]
    hot = np.where(indices < 0, indices + classes, indices)[..., None] == np.arange(classes)
    return np.moveaxis(np.where(hot, values[1], values[0]), -1, s["axis"])


def non_zero(s: Settings, x: Array) -> Array:
    return np.argwhere(x).T
