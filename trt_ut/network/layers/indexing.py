"""Layers that take or give indices."""

from __future__ import annotations

import numpy as np

from ..data import Array, Settings, UnsupportedError
from .rules import axes_in, axis_in, need, of_kind, output_shape

_MAX_K = 3840


def gather(s: Settings, x: Array, indices: Array) -> Array:
    of_kind("i", indices)
    if s["num_elementwise_dims"]:
        raise UnsupportedError("elementwise dims")
    if s["mode"] == "ND":
        return np.asarray(x[_places(x, indices)])
    axis = axis_in(s["axis"], x.ndim)
    _within(indices, x.shape[axis])
    if s["mode"] == "ELEMENT":
        return np.asarray(x[_places_along(x, indices, axis)])
    return np.asarray(x.take(indices, axis))


def scatter(s: Settings, x: Array, indices: Array, updates: Array) -> Array:
    of_kind("i", indices)
    of_kind("fib", x, updates)
    if s["mode"] == "ND":
        places = _places(x, indices)
    else:
        _within(indices, x.shape[axis_in(s["axis"], x.ndim)])
        places = _places_along(x, indices, s["axis"])
    need(x[places].shape == updates.shape, "its updates do not fit its indices")
    result = x.copy()
    result[places] = updates
    if not np.array_equal(result[places], updates.astype(x.dtype), equal_nan=True):
        raise UnsupportedError("several updates of one element")
    return result


def _within(indices: Array, length: int) -> None:
    need(((-length <= indices) & (indices < length)).all(), "an index is out of bounds")


def _places(x: Array, indices: Array) -> tuple[Array, ...]:
    need(indices.ndim and indices.shape[-1] <= x.ndim, "its indices have more dims than its input")
    places = tuple(np.moveaxis(indices, -1, 0))
    for each, length in zip(places, x.shape, strict=False):
        _within(each, length)
    return places


def _places_along(x: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    need(indices.ndim == x.ndim, "its indices and its input differ in rank")
    longer = np.delete(np.greater(indices.shape, x.shape), axis).any()
    need(not longer, "its indices are larger than its input outside its axis")
    others = np.indices(indices.shape, sparse=True)
    return (*others[:axis], indices, *others[axis + 1 :])


def top_k(s: Settings, x: Array) -> tuple[Array, Array]:
    of_kind("fi", x)
    axes, k = axes_in(s["axes"], x.ndim), int(np.reshape(s["k"], ()))
    need(len(axes) == 1, "it takes one axis")
    need(0 <= k <= min(x.shape[axes[0]], _MAX_K), "k is out of range")
    keys = -x.astype(np.float64) if s["op"] == "MAX" else x
    order = np.argsort(keys, axes[0], kind="stable").take(range(k), axes[0])
    return np.take_along_axis(x, order, axes[0]), order


def one_hot(s: Settings, indices: Array, values: Array, depth: Array) -> Array:
    of_kind("i", indices, depth)
    need(values.shape == (2,) and depth.size == 1, "it takes two values and one depth")
    need(-indices.ndim - 1 <= s["axis"] <= indices.ndim, "its axis is out of range")
    classes = output_shape([*indices.shape, depth.item()])[-1]
    hot = np.where(indices < 0, indices + classes, indices)[..., None] == np.arange(classes)
    return np.moveaxis(np.where(hot, values[1], values[0]), -1, s["axis"])


def non_zero(s: Settings, x: Array) -> Array:
    return np.argwhere(x).T
