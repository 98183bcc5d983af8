"""How Paddle2ONNX 1.x reads the bounds of the slicing ops, and the known bugs that follow."""

import trt_ut as t

from ..bugs import export_bugs
from .cuts import Cut, cuts


def _misread(case: t.Case) -> list[Cut]:
    pairs = zip(cuts(case), cuts(case, ("TensorList", "Tensor")), strict=True)
    return [
        got for cut, got in pairs if got != cut and got.by_onnx() != cut.by_paddle(case.op.type)
    ]


def _cannot_squeeze(case: t.Case) -> bool:
    decreased = case.attrs["decrease_axis"]
    return any(cut.axis in decreased and len(cut.by_onnx()) != 1 for cut in _misread(case))


def list_priority_bugs(op: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-list-priority",
        "Given a bound both as a tensor and as a list of tensors, Paddle2ONNX takes the list.",
        {
            "mismatch": lambda case: _misread(case) and not _cannot_squeeze(case),
            "run-error": _cannot_squeeze,
        },
    )
