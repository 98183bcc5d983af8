from dataclasses import replace
from typing import Any

import trt_ut as t

from ..bugs import trt_bugs
from ..sizes import item_shape
from .fill import combined, narrowed


def _feeds_scalar(case: t.Case) -> bool:
    inputs = [case.input(slot) for slot in ("Start", "End", "Step")]
    return case.dynamic and any(x.rank == 0 and not x.weight for x in inputs)


class TestRange(t.TrtLayerAutoScanTest):
    op = "range"
    no_effect = {"changing shapes": "Each input is one number."}
    known_bugs = trt_bugs(
        "range-trt-fed-scalars",
        "The converter combines its inputs with tensors of rank 1, which a scalar does not match.",
        {"crash": _feeds_scalar},
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice(*["int32"] * 8, *["float32"] * 4, "int64", "int64", "float64")
        descends, folded, shape = draw.flag(3), draw.flag(6), item_shape(draw, scalar_one_in=5)
        step, low = draw.choice(1, 2, 3, 5), draw.choice(0, 1, -4, 7, -30)
        count = draw(t.dims(1, 8))
        # Floats count in quarters: their sums are exact, so the length is beyond dispute.
        unit: Any = 0.25 if dtype.startswith("float") else 1
        high = count * (step * unit) + (low - draw.integer(0, step - 1)) * unit
        numbers = (high, low * unit, -step * unit) if descends else (low * unit, high, step * unit)
        inputs: dict[str, Any] = {}
        for slot, number in zip(("Start", "End", "Step"), numbers, strict=True):
            weight = folded or (number is not high and draw.flag())
            inputs[slot] = replace(t.constant(number, dtype, weight=weight), shape=shape)
        program = self.program(**inputs)
        if folded:
            return combined(program, "elementwise_mul", (2, count), dtype)
        return program if draw.flag(4) else narrowed(program, dtype)
