"""How Paddle2ONNX 1.x reads the bounds of the slicing ops, and the known bugs that follow."""

import trt_ut as t

from ..bugs import export_bugs
from ..conv_pool.converted import fed
from .cuts import Cut, cuts

_LIST_PRIORITY = (
    "Given a bound both as a tensor and as a list of tensors, Paddle2ONNX takes the list."
)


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
        _LIST_PRIORITY,
        {
            "mismatch": lambda case: _misread(case) and not _cannot_squeeze(case),
            "run-error": _cannot_squeeze,
        },
    )


def _cuts_dynamic_bool_at_run_time(case: t.Case) -> bool:
    x = case.input("Input")
    if x.dtype != "bool" or all(x.shape[axis] != -1 for axis in case.attrs["axes"]):
        return False
    return any(
        fed(case, f"{bound}TensorList" if case.has(f"{bound}TensorList") else f"{bound}Tensor")
        for bound in ("Starts", "Ends")
    )


SLICE_ON_TENSORRT = [
    # TensorRT checks the squeeze as it builds, and ONNX Runtime as it runs.
    *export_bugs(
        "slice-list-priority-build-error",
        _LIST_PRIORITY,
        {"build-error": _cannot_squeeze},
        backends={"build-error": "onnx-trt"},
    ),
    *export_bugs(
        "slice-bool-fed-bounds",
        "TensorRT cannot slice bool along a dynamic dim by bounds given at run time.",
        {"build-error": _cuts_dynamic_bool_at_run_time},
        backends={"build-error": "onnx-trt"},
        versions={"tensorrt": "<8.6"},
    ),
]
