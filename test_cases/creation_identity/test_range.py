from dataclasses import replace
from typing import Any

import trt_ut as t

from ..sizes import item_shape
from .fill import combined, narrowed


class TestRange(t.TrtLayerAutoScanTest):
    op = "range"
    no_effect = {"changing shapes": "Each input is one number."}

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
