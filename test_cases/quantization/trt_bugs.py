"""Paddle-TRT's known bugs in a pair of quantize_linear and dequantize_linear."""

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs


def _rounding_matters(case: t.Case) -> bool:
    """round_type 1 rounds halves away from 0 and stops at -127; TensorRT, to even and at -128."""
    attrs, scale, first = case.attrs, case.input("Scale"), case.ops[0]
    built = case.precision == "int8" and case.dynamic and scale.weight
    plain = attrs["bit_length"] == 8 and not attrs["only_observer"]
    if not (built and plain and first.type == "quantize_linear" and attrs["round_type"] == 1):
        return False
    for feed in case.feeds:
        x = np.atleast_1d({**case.weights, **feed}[first.inputs["X"][0]])
        levels = np.moveaxis(x, attrs["quant_axis"], -1) / (scale.arrays[0] / 127)
        away = np.trunc(levels + np.copysign(0.5, levels))
        if (np.clip(away, -127, 127) != np.clip(np.rint(levels), -128, 127)).any():
            return True
    return False


DEQUANTIZE = trt_bugs(
    "dequantize_linear-trt-round-type",
    "The converter of quantize_linear ignores round_type, so halves always round to even.",
    {"mismatch": _rounding_matters},
)
