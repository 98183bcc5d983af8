from typing import Any

import trt_ut as t

from .pointwise import NUMBERS, PointwiseTest


class TestClip(PointwiseTest):
    op = "clip"
    infinite_cases = True
    dtypes = NUMBERS

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice(*self.dtypes)
        # An open side is the type's limit: one beyond it would be cast out of range.
        limit = 2.0**31 - 128 if dtype.startswith("int") else 3.4028234663852886e38
        low, high = draw.choice(
            (-1.0, 1.0),
            (0.0, 6.0),
            (-2.5, 1.5),
            (0.5, 20.0),
            (-7.0, -0.5),
            (1.0, 1.0),
            (0.0, limit),
            (-limit, 2.0),
        )
        slots = draw.choice(*[()] * 120, ("Min",), ("Max",), *[("Min", "Max")] * 2)
        x = draw(t.tensors(dtypes=dtype))
        # Paddle rejects a lower bound above the upper one, whichever form each has.
        below, above = min(high, 0), max(low, 0)
        values = {"Min": t.Values(below - 3, below), "Max": t.Values(above, above + 3)}
        bounds: dict[str, Any] = {
            slot: draw.operand(t.TensorConfig(draw.choice((1,), ()), dtype, values[slot]))
            for slot in slots
        }
        return self.program(X=x, min=low, max=high, **bounds)
