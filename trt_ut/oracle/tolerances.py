"""The tolerance table, and the allowance that it gives each element."""

from __future__ import annotations

import numpy as np

from ..core.case import Case, Tolerance
from ..core.program import Array

HALF_MAX = 65504.0
#: In int8 by calibration, a tensor's values may be off by this share of its largest. That is half a
#: step, if its calibrated range is five times that largest value.
CALIBRATED_ERROR = 5 / 254

TABLE = {
    "fp32": Tolerance(1e-5, 1e-30, "about 80 units in the last place; denormals may be flushed"),
    "fp16": Tolerance(2e-3, 6.2e-5, "two units in the last place; denormals may be flushed"),
    "int8": Tolerance(2e-3, 6.2e-5, "as fp16, which TensorRT may use between quantized layers"),
}


def tolerance_of(case: Case) -> Tolerance:
    return case.tolerance or TABLE[case.precision]


def allowance(case: Case, output: str, expected: Array, magnitude: Array | None) -> Array:
    """How far each element may lie from `expected`. Infinite for one that is not judged."""
    if expected.dtype.kind != "f":
        return np.zeros(expected.shape) if magnitude is None else magnitude
    tolerance = tolerance_of(case)
    size = np.nan_to_num(np.abs(expected.astype(np.float64)), posinf=0.0)
    if tolerance.flat:
        return np.asarray(tolerance.atol + tolerance.rtol * size)
    if magnitude is not None:
        size = np.maximum(size, magnitude)
    return np.asarray(tolerance.atol + tolerance.rtol * size + _quantization_step(case, output))


def _quantization_step(case: Case, output: str) -> float:
    """In int8, a result that lies near a boundary may round to either side of it."""
    for op in case.ops if case.precision == "int8" else ():
        if op.type == "dequantize_linear" and output in op.output_names and op is not case.op:
            scale = case.weights.get(op.inputs["Scale"][0])
            return 0.0 if scale is None else float(np.max(scale)) / 127
    return 0.0
