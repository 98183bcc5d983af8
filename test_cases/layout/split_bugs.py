"""The known bugs of split."""

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from .operands import SCALAR_ITEMS, feeds_scalar_item, items

_SECTIONS = "SectionsTensorList"


def _infers_from_tensor(case: t.Case) -> bool:
    return any(-1 in item.values for item in items(case, _SECTIONS))


def _infers_from_end(case: t.Case) -> bool:
    """Whether a section of -1 is cut from a dynamic dim that a negative axis names."""
    axis = case.input("AxisTensor").values[0] if case.has("AxisTensor") else case.attrs["axis"]
    infers = -1 in case.attrs["sections"] and not case.has(_SECTIONS)
    return bool(infers and axis < 0 and case.input("X").shape[axis] == -1)


def _is_sliced(case: t.Case) -> bool:
    """Whether the converter gets to make a slice for each section, fetched or not."""
    x, axis = case.input("X"), case.attrs["axis"]
    if case.has("AxisTensor") or x.shape[axis] == -1:
        return False
    return case.dynamic or (axis % x.rank > 0 and not case.has(_SECTIONS))


def _slices_inferred_section(case: t.Case) -> bool:
    infers = _infers_from_tensor(case) if case.has(_SECTIONS) else -1 in case.attrs["sections"]
    return infers and _is_sliced(case)


SPLIT = [
    *export_bugs(
        "split-inferred-section-tensor",
        "Paddle2ONNX hands a -1 in SectionsTensorList to Split as it is.",
        {"run-error": _infers_from_tensor},
    ),
    *export_bugs(
        "split-inferred-section-negative-axis",
        "For a negative axis, Paddle2ONNX may abort on a -1 section that it should decline.",
        {"crash": _infers_from_end},
    ),
    *trt_bugs(
        "split-trt-inferred-section",
        "A section of -1 is not inferred, and reaches TensorRT's slice layer as a size.",
        {"crash": _slices_inferred_section},
    ),
    *trt_bugs(
        "split-trt-scalar-items",
        SCALAR_ITEMS,
        {"crash": lambda case: _is_sliced(case) and feeds_scalar_item(case, _SECTIONS)},
    ),
]
