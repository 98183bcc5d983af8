from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from .pointwise import NARROW, NUMBERS, PointwiseTest, draw_dtype


def _scaled(case: t.Case, feed: int, dtype: str) -> Any:
    """The op's result if it is computed in `dtype`."""
    x = case.input("X").arrays[feed]
    given = (
        case.input("ScaleTensor").arrays[feed] if case.has("ScaleTensor") else case.attrs["scale"]
    )
    values, scale, bias = (
        np.asarray(each).astype(dtype) for each in (x, given, case.attrs["bias"])
    )
    result = values * scale + bias if case.attrs["bias_after_scale"] else (values + bias) * scale
    return result.astype(x.dtype)


def _differs_in_float(case: t.Case) -> bool:
    dtype = case.input("X").dtype
    identity = (case.attrs["scale"], case.attrs["bias"]) == (1, 0) and not case.has("ScaleTensor")
    return not (identity or dtype.startswith("float")) and any(
        (_scaled(case, feed, dtype) != _scaled(case, feed, "float32")).any()
        for feed in range(len(case.feeds))
    )


def _differs_if_rounded(case: t.Case) -> bool:
    x = case.input("X")
    if not case.dynamic or case.has("ScaleTensor") or x.dtype not in ("int32", "int64"):
        return False
    scale, bias = (int(v + np.copysign(0.5, v)) for v in (case.attrs["scale"], case.attrs["bias"]))
    shift = bias if case.attrs["bias_after_scale"] else bias * scale
    return any(
        (values * scale + shift != _scaled(case, feed, x.dtype)).any()
        for feed, values in enumerate(x.arrays)
    )


class TestScale(PointwiseTest):
    op = "scale"
    non_finite_cases = True
    dtypes = NUMBERS
    rare_dtypes = (*NARROW, "bool")
    known_bugs = [
        *export_bugs(
            "scale-integers",
            "The export computes on integers as float32, and does not truncate the attributes.",
            {"mismatch": _differs_in_float},
        ),
        *trt_bugs(
            "scale-trt-integers",
            "For integers the converter rounds scale and bias, where Paddle truncates them.",
            {"mismatch": _differs_if_rounded},
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        scale, bias = (
            draw.choice(1.0, 2.0, -3.0, 0.5, -1.75, 0.0),
            draw.choice(0.0, 1.0, -2.0, 0.75, -2.5),
        )
        if draw.flag(10):  # as a saved model has before each output
            scale, bias = 1.0, 0.0
        after, as_tensor = not draw.flag(), draw.flag(40)
        dtype, values = draw_dtype(draw, self.dtypes, self.rare_dtypes), t.Values()
        if dtype in NARROW:  # nothing may overflow, or be cast out of range
            scale, bias, values = abs(scale), abs(bias), t.Values(-40, 40)
        x = draw(t.tensors(dtypes=dtype, values=values))
        tensor = None
        if as_tensor:
            tensor = draw.operand(t.TensorConfig(draw.choice((1,), ()), "float32", t.Values(0, 3)))
        return self.program(X=x, ScaleTensor=tensor, scale=scale, bias=bias, bias_after_scale=after)
