"""Helpers for the known bugs of Paddle2ONNX."""

from collections.abc import Callable
from typing import Any

import numpy as np

import trt_ut as t

Function = Callable[[Any], Any]


def tells_apart(case: t.Case, right: Function, wrong: Function) -> bool:
    """Whether two functions differ by more than rounding on some value of X."""
    x = case.input("X").values.astype(np.float64)
    rounding = (5e-6 if case.precision == "fp32" else 1e-3) * np.maximum(abs(right(x)), 1)
    return bool((abs(right(x) - wrong(x)) > rounding).any())


def has_integers(case: t.Case) -> bool:
    return "int" in case.input("X").dtype
