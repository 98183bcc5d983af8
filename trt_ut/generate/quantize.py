"""Explicit INT8: quantize and dequantize ops around the op under test."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..authoring.strategies import Draw
from ..authoring.values import Values, constant
from ..core.dims import resolve
from ..core.program import Array, Feed, OpConfig, ProgramConfig, Recipe, TensorConfig

# Steps are powers of two, so that every implementation rounds an input to the same integer.
_INPUT_STEPS = (2.0**-5, 2.0**-6, 2.0**-4)
_OUTPUT_STEPS = (2.0**-3, 2.0**-4, 2.0**-2)


@dataclass(frozen=True)
class _OnGrid:
    """A weight that is already rounded to its quantization steps."""

    values: Recipe
    steps: Array

    def __call__(self, feed: Feed) -> Array:
        values = np.reshape(self.values(feed), feed.shape)
        return np.asarray(np.clip(np.rint(values / self.steps), -127, 127) * self.steps)


def through_int8(source: str, target: str, axis: int = -1) -> list[OpConfig]:
    """A quantize and a dequantize op, which read the weights SOURCE_scale and SOURCE_zero."""
    steps = {"Scale": [f"{source}_scale"], "ZeroPoint": [f"{source}_zero"]}
    middle, attrs = f"{source}_int8", {"quant_axis": axis, "bit_length": 8, "round_type": 0}
    return [
        OpConfig("quantize_linear", {"X": [source], **steps}, {"Y": [middle]}, attrs),
        OpConfig("dequantize_linear", {"X": [middle], **steps}, {"Y": [target]}, attrs),
    ]


def quantize(program: ProgramConfig, slots: Mapping[str, int | None], draw: Draw) -> ProgramConfig:
    """Wrap the given inputs and the first output. `slots` gives each input's channel axis, if any.

    A weight either passes through the ops or is stored already rounded: before TensorRT 8.6,
    Paddle declines a convolution whose filter comes out of another op.
    """
    op = program.ops[program.subject]
    tensors, inputs = dict(program.tensors), dict(op.inputs)
    before: list[OpConfig] = []

    def pair(source: str, target: str, steps: list[float], axis: int) -> list[OpConfig]:
        tensors[f"{source}_scale"] = constant([127 * s for s in steps], "float32", weight=True)
        tensors[f"{source}_zero"] = constant([0.0] * len(steps), "float32", weight=True)
        return through_int8(source, target, axis)

    for slot, channel in slots.items():
        name = op.inputs[slot][0]
        tensor = tensors[name]
        first, per_channel, stored = draw.integer(0, 2), draw.flag(), draw.flag()
        axis, count = -1, 1
        # Paddle's per-channel kernels take axis 0 or 1 only.
        if tensor.weight and per_channel and channel is not None and tensor.rank > 1:
            axis = channel % tensor.rank if channel % tensor.rank < 2 else -1
            count = resolve(tensor.shape[axis], {}) if axis >= 0 else 1
        steps = [_INPUT_STEPS[(first + index) % 3] for index in range(count)]
        if tensor.weight and stored:
            grid = np.reshape(steps, [-1 if dim == axis else 1 for dim in range(tensor.rank)])
            tensors[name] = replace(tensor, values=_OnGrid(tensor.values or Values(), grid))
        else:
            before += pair(name, f"{name}_dequantized", steps, axis)
            inputs[slot] = [f"{name}_dequantized"]
    slot, (result, *rest) = next(iter(op.outputs.items()))
    wrapped = replace(op, inputs=inputs, outputs={**op.outputs, slot: [f"{result}_exact", *rest]})
    after = pair(f"{result}_exact", result, [draw.choice(*_OUTPUT_STEPS)], -1)
    head, tail = program.ops[: program.subject], program.ops[program.subject + 1 :]
    ops = [*head, *before, wrapped, *after, *tail]
    return ProgramConfig(ops, tensors, program.outputs, program.subject + len(before))


def can_quantize(program: ProgramConfig, slots: Mapping[str, int | None]) -> bool:
    inputs = program.ops[program.subject].inputs
    found: list[TensorConfig | None] = [
        program.tensors.get(inputs[slot][0]) if inputs.get(slot) else None for slot in slots
    ]
    return all(tensor and tensor.dtype == "float32" and tensor.rank for tensor in found)
