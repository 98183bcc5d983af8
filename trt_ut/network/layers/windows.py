"""Layers that slide a window over the last dims."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data import Array, Settings
from .library import operator
from .movement import slice_
from .rules import chosen, need, of_kind, output_shape

_ROUNDS_UP = {
    "EXPLICIT_ROUND_DOWN": False, "EXPLICIT_ROUND_UP": True, "SAME_LOWER": False,
    "SAME_UPPER": False,
}  # fmt: skip


def convolution(s: Settings, x: Array) -> Array:
    size, groups, maps = s["kernel_size_nd"], s["num_groups"], s["num_output_maps"]
    images = _images(x, size)
    kernel = _kernel(s, images, (maps, images.shape[1] // groups, *size))
    before, after, beyond = _paddings(s, images, _spans(s))
    result = operator(
        "Conv",
        _padded(images, before, np.add(after, beyond), 0),
        kernel,
        strides=tuple(s["stride_nd"]),
        dilations=tuple(s["dilation_nd"]),
        group=groups,
    )
    return _like(x, _biased(s, result))


def deconvolution(s: Settings, x: Array) -> Array:
    size, groups, maps = s["kernel_size_nd"], s["num_groups"], s["num_output_maps"]
    images = _images(x, size)
    whole = operator(
        "ConvTranspose",
        images,
        _kernel(s, images, (images.shape[1], maps // groups, *size)),
        strides=tuple(s["stride_nd"]),
        dilations=tuple(s["dilation_nd"]),
        group=groups,
    )
    before, after = np.array(s["pre_padding"]), np.array(s["post_padding"])
    if s["padding_mode"].startswith("SAME"):
        before, after = _halves(s, np.maximum(_spans(s) - s["stride_nd"], 0))
    need((before + after < whole.shape[2:]).all(), "its padding leaves no output")
    return _like(x, _biased(s, _padded(whole, -before, -after, 0)))


def pooling(s: Settings, x: Array) -> Array:
    size = s["window_size_nd"]
    images, window = _images(x, size), {"kernel_shape": tuple(size), "strides": (*s["stride_nd"],)}
    before, after, beyond = _paddings(s, images, np.array(size))
    need((np.maximum(before, after) < size).all(), "its padding is as large as its window")
    if chosen({"MAX": True, "AVERAGE": False}, s["type"]):
        padded = _padded(images, before, after + beyond, -np.inf)
        return _like(x, operator("MaxPool", padded, **window))
    means = operator("AveragePool", _padded(images, before, after + beyond, 0), **window)
    if s["average_count_excludes_padding"]:
        inside = _padded(np.ones((1, 1, *images.shape[2:]), np.float32), before, after + beyond, 0)
        means = means / operator("AveragePool", inside, **window)
    return _like(x, means)


def _images(x: Array, window: Sequence[int]) -> Array:
    """With one dim for the batch."""
    of_kind("f", x)
    need(x.ndim >= len(window) + 2, "its input has too few dims")
    return x.reshape(math.prod(x.shape[: -len(window) - 1]), *x.shape[-len(window) - 1 :])


def _like(x: Array, images: Array) -> Array:
    return images.reshape(*x.shape[: 1 - images.ndim], *images.shape[1:])


def _kernel(s: Settings, images: Array, shape: Sequence[int]) -> Array:
    groups = s["num_groups"]
    whole = images.shape[1] % groups == s["num_output_maps"] % groups == 0
    need(whole, "its groups do not divide the channels")
    need(s["kernel"].size == math.prod(shape), "its kernel has the wrong number of weights")
    return np.reshape(s["kernel"], shape)


def _biased(s: Settings, images: Array) -> Any:
    need(s["bias"].size in (0, images.shape[1]), "its bias has the wrong number of weights")
    return images + s["bias"].reshape(-1, *[1] * (images.ndim - 2)) if s["bias"].size else images


def _spans(s: Settings) -> Any:
    return (np.array(s["kernel_size_nd"]) - 1) * s["dilation_nd"] + 1


def _paddings(s: Settings, images: Array, spans: Array) -> tuple[Any, Any, Any]:
    """Before and after each dim, and how far a last window that is rounded up lies beyond."""
    lengths, strides = np.array(images.shape[2:]), np.array(s["stride_nd"])
    before, after = np.array(s["pre_padding"]), np.array(s["post_padding"])
    if s["padding_mode"].startswith("SAME"):
        before, after = _halves(
            s, np.maximum((lengths - 1) // strides * strides + spans - lengths, 0)
        )
    room = lengths + before + after - spans
    beyond = -room % strides * chosen(_ROUNDS_UP, s["padding_mode"])
    need((room + beyond >= 0).all(), "its window is larger than its padded input")
    return before, after, beyond


def _halves(s: Settings, total: Array) -> tuple[Any, Any]:
    before = (total + (s["padding_mode"] == "SAME_LOWER")) // 2
    return before, total - before


def _padded(images: Array, before: Array, after: Array, value: float) -> Array:
    """A negative padding cuts."""
    window = {
        "axes": range(2, images.ndim),
        "start": (-before).tolist(),
        "shape": output_shape((before + images.shape[2:] + after).tolist()),
        "stride": [1] * len(before),
    }
    return slice_({**window, "mode": "FILL", "fill": value}, images)
