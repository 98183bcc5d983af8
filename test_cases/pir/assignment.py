"""`x[index] = value`, which Paddle 3 makes into one of two ops that work in place."""

from typing import Any

import trt_ut as t

from ..indexing.windows import NEGATIVE_AXES, Size, extent, sliced_shape, window


class AssignmentTest(t.TrtLayerAutoScanTest):
    empty_cases = non_finite_cases = True
    no_effect = {"negative axes": NEGATIVE_AXES}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        fixed, dtype, rank = draw.flag(), draw(t.ANY_DTYPE), draw.choice(2, 1, 2, 3, 3, 4)
        windows = {
            axis: window(draw, draw.choice(1, 1, 1, 2, 3, -1), decrease=draw.flag(6), fixed=fixed)
            for axis in draw.axes(rank, negative=False)[: draw.choice(1, 1, 1, 2, 3)]
        }
        shape = sliced_shape(draw, rank, windows, fixed)
        new_axis = draw.integer(0, rank - 1) if draw.flag(16) else None
        index: list[Any] = []
        target: list[Size] = []
        for axis, size in enumerate(shape):
            if axis == new_axis:
                index, target = [*index, None], [*target, 1]
            if not (w := windows.get(axis)):
                index, target = [*index, slice(None)], [*target, size]
            elif w.decrease:
                index.append(w.start)
            else:
                index, target = [*index, slice(w.start, w.end, w.step)], [*target, extent(w)]
        x, value = t.TensorConfig(tuple(shape), dtype), self.value(draw, target, dtype)
        return self.call(t.paddle.static.setitem, x, tuple(index), value)

    def value(self, draw: t.Draw, target: list[Size], dtype: str) -> Any:
        """What to assign to a part of x that has the shape `target`."""
        raise NotImplementedError
