import math
from typing import Any

import trt_ut as t

from ..dtypes import CODES
from ..versions import PADDLE_2
from .windows import NEGATIVE_AXES, Size, bound_arguments, extent, sliced_shape, span, window


class TestSetValue(t.TrtLayerAutoScanTest):
    op = "set_value"
    empty_cases = not PADDLE_2
    non_finite_cases = True
    no_effect = {
        "negative axes": NEGATIVE_AXES,
        "dtype": "The kernel follows the dtype of the input.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        source = draw.choice(*["tensor"] * 24, *["broadcast"] * 6, "scalar", "numbers")
        form = "list" if draw.flag(30) else "attribute"
        fixed = source == "numbers" or draw.flag()
        dtype, rank = draw(t.ANY_DTYPE), draw.choice(2, 1, 2, 3, 3, 4)
        windows = {
            axis: window(draw, draw.choice(1, 1, 1, 2, 3, -1), decrease=draw.flag(3), fixed=fixed)
            for axis in draw.axes(rank, negative=False)[: draw.choice(1, 1, 1, 2, 3)]
        }
        shape = sliced_shape(draw, rank, windows, fixed)
        decrease = sorted(axis for axis, w in windows.items() if w.decrease)
        none_axes = [draw.integer(0, rank)] if draw.flag(16) else []
        target: list[Size] = []
        for axis, size in enumerate(shape):
            target += [1] * (axis in none_axes)
            if axis not in decrease:
                target.append(extent(windows[axis]) if axis in windows else size)
        target += [1] * (rank in none_axes)
        arguments = self._value(draw, source, target, dtype)
        for name, field, decoy in (
            ("starts", "start", 0),
            ("ends", "end", 1),
            ("steps", "step", 1),
        ):
            values = [getattr(w, field) for w in windows.values()]
            arguments |= bound_arguments(draw, name, values, form, decoy)
        return self.program(
            Input=t.TensorConfig(tuple(shape), dtype),
            axes=list(windows),
            decrease_axes=decrease,
            none_axes=none_axes,
            dtype=CODES[dtype],
            **arguments,
        )

    def _value(self, draw: t.Draw, source: str, target: list[Size], dtype: str) -> dict[str, Any]:
        if source in ("scalar", "numbers"):
            sizes = [span(size)[0] for size in target[-2:] if source == "numbers"] or [1]
            convert = {"b": bool, "i": int, "f": float}[dtype[0]]
            numbers = [convert(index % 7 * 1.5 - 3) for index in range(math.prod(sizes))]
            return {"values": numbers, "shape": sizes}
        if source == "broadcast":
            target = [1 if draw.flag() else size for size in target[draw.integer(0, len(target)) :]]
        return {"ValueTensor": draw.operand(t.TensorConfig(tuple(target), dtype), one_in=4)}
