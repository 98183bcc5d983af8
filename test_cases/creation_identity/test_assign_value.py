import math
from typing import Any

import trt_ut as t

from ..dtypes import CODES
from ..versions import PADDLE_2
from .fill import combined


class TestAssignValue(t.TrtLayerAutoScanTest):
    op = "assign_value"
    no_effect = {
        "ValuesTensor": "The kernel reads the attribute alone.",
        **dict.fromkeys(("negative values", "changing shapes"), "The op has no input."),
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice("float32", "float32", "int32", "int64", "bool", "float64")
        shape = tuple(draw.integer(1, 3) for _ in range(draw.choice(1, 2, 3, 0)))
        first, step = draw.choice(1, -4, 300), draw.choice(1, -3)
        values: list[float] = [first + step * index for index in range(math.prod(shape))]
        if dtype in ("float32", "float64", "bool"):
            values = [value % 2 if dtype == "bool" else value / 8 for value in values]
        name = f"{dtype.replace('float', 'fp')}_values" if PADDLE_2 else "values"
        given: dict[str, Any] = {name: values}
        program = self.program(shape=list(shape), dtype=CODES[dtype], **given)
        return combined(program, "elementwise_add", shape, dtype)
