"""`run_test(quant=True)` as explicit quantization, the one form of INT8 that a case holds."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.case import Case
from ..core.program import Array
from ..core.schema import FieldError
from ..generate.quantize import through_int8

_LEVELS = 127
# For inputs of -1 to 1. A power of two, so that every implementation rounds alike.
_INPUT_STEP = 2.0**-7


def quantized(case: Case) -> Case:
    """Pass the op's inputs through int8, and round its filters and matrices to 8 bits."""
    if not case.dynamic:
        raise FieldError("quant=True", "explicit quantization needs a dynamic-shape config")
    op, feed, weights = case.op, case.feeds[0], dict(case.weights)
    before, renamed = [], {}
    for name in dict.fromkeys(op.input_names):
        if name in weights and weights[name].dtype.kind == "f" and weights[name].ndim > 1:
            weights[name] = _rounded(weights[name])
        elif name in feed and feed[name].dtype == np.float32 and feed[name].ndim:
            weights[f"{name}_scale"] = np.array([_LEVELS * _INPUT_STEP], np.float32)
            weights[f"{name}_zero"] = np.zeros(1, np.float32)
            renamed[name] = f"{name}_dequantized"
            before += through_int8(name, renamed[name])
    if not before:
        raise FieldError("quant=True", f"{op.type} has no float32 input to quantize")
    if case.expected_nodes and not case.expected_nodes[0]:
        raise FieldError("quant=True", "the config expects no engine")
    inputs = {slot: [renamed.get(n, n) for n in names] for slot, names in op.inputs.items()}
    head, tail = case.ops[: case.subject], case.ops[case.subject + 1 :]
    ops = [*head, *before, replace(op, inputs=inputs), *tail]
    return replace(case, ops=ops, weights=weights, subject=case.subject + len(before))


def _rounded(weight: Array) -> Array:
    """Stored rounded: before TensorRT 8.6, Paddle declines a filter that comes out of an op."""
    largest = float(np.abs(weight).max(initial=0))
    if not 0 < largest < np.inf:
        return weight
    step = 2.0 ** np.ceil(np.log2(largest / _LEVELS))
    return np.asarray(np.rint(weight / step) * step, weight.dtype)
