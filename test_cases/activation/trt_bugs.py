"""Paddle-TRT's known bugs in softmax and softplus."""

from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..unary.exports import tells_apart


def _shifted_axis(case: t.Case) -> int | None:
    """Where static mode moves a negative axis other than the batch, if it moves it."""
    shape, axis = case.input("X").shape, case.attrs["axis"]
    if case.dynamic or not -len(shape) < axis < 0:
        return None
    kept = len(shape)
    while kept > 2 and shape[kept - 1] == 1:
        kept -= 1
    return kept + axis if kept < len(shape) else None


def _shifts_to_other_dim(case: t.Case) -> bool:
    shape, axis = case.input("X").shape, _shifted_axis(case)
    return axis is not None and axis > 0 and max(shape[axis], shape[case.attrs["axis"]]) > 1


def _shifts_out_of_range(case: t.Case) -> bool:
    axis = _shifted_axis(case)
    return axis is not None and axis <= 0


SOFTMAX = trt_bugs(
    "softmax-trt-trailing-ones",
    "In static mode a negative axis moves left by the number of trailing dims of 1.",
    {"mismatch": _shifts_to_other_dim, "crash": _shifts_out_of_range},
)


def _cap_matters(case: t.Case) -> bool:
    beta, threshold = case.attrs["beta"], case.attrs["threshold"]

    def smooth(x: Any) -> Any:
        return np.logaddexp(0, beta * x) / beta

    return tells_apart(
        case,
        lambda x: np.where(beta * x > threshold, x, smooth(x)),
        lambda x: smooth(np.minimum(x, threshold / beta)),
    )


SOFTPLUS = trt_bugs(
    "softplus-trt-threshold",
    "The input is capped at threshold / beta, where Paddle returns it past the threshold.",
    {"mismatch": _cap_matters},
)
