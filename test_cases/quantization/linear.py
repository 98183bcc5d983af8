"""What quantize_linear and dequantize_linear share. Models hold them in pairs."""

from dataclasses import replace
from typing import Any

import trt_ut as t

TRAINING = "Only training updates the scale."
# Powers of two, so that every implementation sees the same ties. A step of 1 makes many.
_STEPS = (2.0**-5, 1.0, 2.0**-6, 2.0**-2)


def grid(draw: t.Draw) -> tuple[t.TensorConfig, dict[str, Any]]:
    """An input, and the scale, zero point and attributes that quantize it."""
    axis, bits = draw.choice(-1, -1, 0, 1), draw.choice(*[8] * 20, 4)
    round_type, observer, offset = draw.flag(8), draw.flag(40), draw.flag(40)
    fed_scale, first = draw.flag(40), draw.integer(0, len(_STEPS) - 1)
    # Paddle's per-channel kernels take axis 0 or 1 only.
    shape: list[int | t.Dim] = list(draw(t.shapes(rank=(max(axis + 1, 0), 5))))
    count = 1
    if axis >= 0:
        count = shape[axis] = draw.choice(2, 3, 4, 1)
    levels = 2 ** (bits - 1) - 1
    scales = [levels * _STEPS[(first + index) % len(_STEPS)] for index in range(count)]
    return t.TensorConfig(tuple(shape)), {
        "Scale": t.constant(scales, "float32", weight=not fed_scale),
        "ZeroPoint": t.constant([3.0 * offset] * count, "float32", weight=True),
        "quant_axis": axis,
        "bit_length": bits,
        "round_type": int(round_type),
        "only_observer": observer,
    }


def pair(draw: t.Draw, subject: int) -> t.ProgramConfig:
    """quantize_linear, then dequantize_linear. `subject` says which one is under test."""
    x, arguments = grid(draw)
    # The scales are float32, and the kernels read them in the input's type.
    tensors = {"x": replace(x, keep_dtype=True)}
    tensors |= {"scale": arguments.pop("Scale"), "zero": arguments.pop("ZeroPoint")}
    ops = [
        t.OpConfig(op, {"X": [a], "Scale": ["scale"], "ZeroPoint": ["zero"]}, {"Y": [b]}, arguments)
        for op, a, b in (("quantize_linear", "x", "levels"), ("dequantize_linear", "levels", "y"))
    ]
    return t.ProgramConfig(ops, tensors, ["y"], subject)
