"""Layers that compute each element from the elements in its place."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..data import Array, Settings
from .library import operator
from .rules import axis_in, broadcastable, chosen, need, of_kind, single


def _erf(x: Array) -> Array:
    return operator("Erf", x).reshape(x.shape) if x.size else x


def _divide(a: Array, b: Array) -> Any:
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def _floor_divide(a: Array, b: Array) -> Any:
    return np.floor(a / b) if a.dtype.kind == "f" else a // b


# Of the input, alpha and beta.
_ACTIVATIONS: Mapping[str, Callable[[Array, float, float], Any]] = {
    "CLIP": lambda x, a, b: np.fmax(a, np.fmin(b, x)),
    "ELU": lambda x, a, b: np.where(x >= 0, x, a * np.expm1(x)),
    "GELU_ERF": lambda x, a, b: x * (1 + _erf(x * 0.5**0.5)) / 2,
    "GELU_TANH": lambda x, a, b: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "HARD_SIGMOID": lambda x, a, b: np.fmin(1, np.fmax(0, a * x + b)),
    "LEAKY_RELU": lambda x, a, b: np.where(x >= 0, x, a * x),
    "RELU": lambda x, a, b: np.fmax(x, 0),
    "SCALED_TANH": lambda x, a, b: a * np.tanh(b * x),
    "SELU": lambda x, a, b: b * np.where(x > 0, x, a * np.expm1(x)),
    "SIGMOID": lambda x, a, b: 1 / (1 + np.exp(-x)),
    "SOFTPLUS": lambda x, a, b: a * np.logaddexp(b * x, 0),
    "SOFTSIGN": lambda x, a, b: x / (1 + np.abs(x)),
    "TANH": lambda x, a, b: np.tanh(x),
    "THRESHOLDED_RELU": lambda x, a, b: np.where(x > a, x, 0),
}
# Each with the kinds of dtype that it takes.
_UNARY: Mapping[str, tuple[str, Callable[[Array], Any]]] = {
    **{
        name.upper().replace("ARC", "A"): ("f", getattr(np, name))
        for name in """arccos arccosh arcsin arcsinh arctan arctanh ceil cos cosh exp floor isinf
        isnan log round sin sinh sqrt tan""".split()
    },
    "ABS": ("fi", np.abs),
    "ERF": ("f", _erf),
    "NEG": ("fi", np.negative),
    "NOT": ("b", np.logical_not),
    "RECIP": ("f", np.reciprocal),
    "SIGN": ("fi", np.sign),
}
_BINARY: Mapping[str, tuple[str, Callable[[Array, Array], Any]]] = {
    "AND": ("b", np.logical_and),
    "DIV": ("fi", _divide),
    "EQUAL": ("fib", np.equal),
    "FLOOR_DIV": ("fi", _floor_divide),
    "GREATER": ("fi", np.greater),
    "LESS": ("fi", np.less),
    "MAX": ("fi", lambda a, b: np.where(a > b, a, b)),  # so only a NaN of the second stays
    "MIN": ("fi", lambda a, b: np.where(a < b, a, b)),
    "OR": ("b", np.logical_or),
    "POW": ("fi", lambda a, b: np.power(a if a.dtype.kind == "f" else a.astype(float), b)),
    "PROD": ("fi", np.multiply),
    "SUB": ("fi", np.subtract),
    "SUM": ("fi", np.add),
    "XOR": ("b", np.logical_xor),
}


def activation(s: Settings, x: Array) -> Any:
    of_kind("fi" if s["type"] == "RELU" else "f", x)
    return chosen(_ACTIVATIONS, s["type"])(single(x), s["alpha"], s["beta"])


def unary(s: Settings, x: Array) -> Any:
    kinds, function = chosen(_UNARY, s["op"])
    of_kind(kinds, x)
    return function(single(x))


def elementwise(s: Settings, a: Array, b: Array) -> Any:
    kinds, function = chosen(_BINARY, s["op"])
    of_kind(kinds, a, b)
    if a.shape != b.shape:
        broadcastable(a.shape, b.shape)
    return function(single(a), single(b))


def select(s: Settings, condition: Array, a: Array, b: Array) -> Array:
    of_kind("b", condition)
    of_kind("fib", a, b)
    broadcastable(condition.shape, a.shape, b.shape)
    return np.where(condition, a, b)


def parametric_relu(s: Settings, x: Array, slopes: Array) -> Array:
    of_kind("f", x, slopes)
    broadcastable(x.shape, slopes.shape)
    return np.where(x >= 0, x, single(x) * slopes)


def scale(s: Settings, x: Array) -> Array:
    """(x * scale + shift) ** power, where weights that are empty change nothing."""
    of_kind("f", x)
    axis = 0 if s["mode"] == "UNIFORM" else axis_in(s["channel_axis"], x.ndim)
    own = {"UNIFORM": (), "CHANNEL": x.shape[axis : axis + 1], "ELEMENTWISE": x.shape[axis:]}
    shape, x = chosen(own, s["mode"]), single(x)
    for name, function in (("scale", np.multiply), ("shift", np.add), ("power", np.power)):
        if (weights := s[name]).size:
            need(weights.size == np.prod(shape), f"its {name} has the wrong number of weights")
            if name != "power" or (weights != 1).any():  # which is slow
                x = function(x, weights.reshape(shape + (1,) * (x.ndim - axis - len(shape))))
    return x
