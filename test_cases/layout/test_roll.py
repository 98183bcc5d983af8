import numpy as np

import trt_ut as t

from ..bugs import export_bugs
from .copy_bugs import ROLL
from .draws import integers


def _differs(case: t.Case) -> bool:
    """Whether it matters that Paddle2ONNX takes the attribute's shifts, less those past the dim."""
    axes, listed = case.attrs["axis"], case.attrs["shifts"]
    if (axes and not listed) or _flattens_dynamic(case):
        return False
    for index, x in enumerate(case.input("X").arrays):
        shifts = case.input("ShiftsTensor").arrays[index] if case.has("ShiftsTensor") else listed
        right = exported = x if axes else x.ravel()
        for shift, used, axis in zip(np.ravel(shifts), listed or [0], axes or [0], strict=True):
            right = np.roll(right, shift, axis)
            exported = np.roll(exported, used * (abs(used) < right.shape[axis]), axis)
        if not np.array_equal(right, exported):
            return True
    return False


def _flattens_dynamic(case: t.Case) -> bool:
    return not case.attrs["axis"] and case.input("X").shape.count(-1) > 1


class TestRoll(t.TrtLayerAutoScanTest):
    op = "roll"
    empty_cases = True
    non_finite_cases = True
    known_bugs = [
        *export_bugs(
            "roll-long-shift",
            "Paddle2ONNX slices at the shift without wrapping it, so a long shift does nothing.",
            {"mismatch": lambda case: not case.has("ShiftsTensor") and _differs(case)},
        ),
        *export_bugs(
            "roll-shifts-tensor",
            "Paddle2ONNX ignores ShiftsTensor and reads the attribute, even an empty one.",
            {
                "mismatch": lambda case: case.has("ShiftsTensor") and _differs(case),
                "build-error": lambda case: case.attrs["axis"] and not case.attrs["shifts"],
            },
        ),
        *export_bugs(
            "roll-flat-dynamic",
            "With no axis, Paddle2ONNX reshapes back to a shape with a -1 for each dynamic dim.",
            {"build-error": _flattens_dynamic},
        ),
        *ROLL,
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        flat, as_tensor, repeats = draw.flag(6), draw.flag(30), draw.flag(8)
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        axes = [] if flat else draw.axes(x.rank, negative=draw.flag())
        axes += axes[:1] * repeats
        shifts = [draw.choice(1, 2, -1, -2, 3, 0, 7, -11) for _ in axes or [0]]
        if not as_tensor:
            return self.program(X=x, shifts=shifts, axis=axes)
        given = [t.Dim(shift - 1, shift, shift + 2) if draw.flag() else shift for shift in shifts]
        decoy = [] if draw.flag(3) else [shift + 1 for shift in shifts]
        return self.program(X=x, ShiftsTensor=integers(draw, given), shifts=decoy, axis=axes)
