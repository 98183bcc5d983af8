"""Helpers for the known bugs of Paddle2ONNX."""

from collections.abc import Callable
from typing import Any

import numpy as np

import trt_ut as t

Function = Callable[[Any], Any]


def export_bug(
    name: str, when: Callable[[t.Case], object], cause: str, *outcomes: str
) -> list[t.KnownBug]:
    """One entry for each outcome, a mismatch by default. Several have a pinned case each."""
    return [
        t.KnownBug(
            backend=("onnxruntime", "onnx-trt") if outcome == "mismatch" else "onnxruntime",
            versions={"paddle2onnx": "<2"},
            outcome=outcome,
            when=when,
            cause=cause,
            case=f"known/{name}-{outcome}.json" if len(outcomes) > 1 else f"known/{name}.json",
        )
        for outcome in outcomes or ("mismatch",)
    ]


def tells_apart(case: t.Case, right: Function, wrong: Function) -> bool:
    """Whether two functions differ by more than rounding on some value of X."""
    x = case.input("X").values.astype(np.float64)
    rounding = (5e-6 if case.precision == "fp32" else 1e-3) * np.maximum(abs(right(x)), 1)
    return bool((abs(right(x) - wrong(x)) > rounding).any())


def has_integers(case: t.Case) -> bool:
    return "int" in case.input("X").dtype
