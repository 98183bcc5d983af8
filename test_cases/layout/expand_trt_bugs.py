"""Paddle-TRT's known bugs in the converter that expand_v2 and expand_as_v2 share."""

import math

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from .operands import SCALAR_ITEMS, feeds_scalar_item, items

_SIZES = "expand_shapes_tensor"


def _has_long_shape(case: t.Case) -> bool:
    return case.dynamic and case.has("Shape") and case.input("Shape").arrays[0].size > 1


def _target(case: t.Case, feed: int) -> list[int]:
    tensors = items(case, "Shape") or items(case, _SIZES)
    given = [int(size) for tensor in tensors for size in tensor.arrays[feed].ravel()]
    return given or case.attrs["shape"]


def _broadcasts_dynamic_bool(case: t.Case) -> bool:
    """Only the first copy along such a dim is right. The others come out False."""
    x = case.input("X")
    if x.dtype != "bool" or _has_long_shape(case) or feeds_scalar_item(case, _SIZES):
        return False
    return case.dynamic and any(
        np.any(array) and array.shape[axis] == 1 and _target(case, feed)[axis] > 1
        for feed, array in enumerate(x.arrays)
        for axis in range(-x.rank, 0)
        if x.shape[axis] == -1
    )


EXPAND_V2 = [
    *trt_bugs(
        "expand_v2-trt-scalar-items",
        SCALAR_ITEMS,
        {"crash": lambda case: feeds_scalar_item(case, _SIZES)},
    ),
    *trt_bugs(
        "expand_v2-trt-bool",
        "The teller accepts bool, which TensorRT's slice broadcasts wrongly along a dynamic dim.",
        {"mismatch": _broadcasts_dynamic_bool},
    ),
]


def _is_short_integers(case: t.Case, slot: str) -> bool:
    """Whether the input is a scalar or a fixed vector of integers, as a shape would be."""
    tensor = case.input(slot)
    return tensor.dtype.startswith("int") and tensor.rank <= 1 and -1 not in tensor.shape


def _y_lacks_value_range(case: t.Case) -> bool:
    """Whether Y can be a shape tensor, and Paddle has no range of values for it.

    A range for any input makes Paddle keep one, if only an empty one, for every input.
    """
    if not case.dynamic or not case.has("Y"):
        return False
    y = case.input("Y")
    return not (y.weight or -1 in y.shape or any(_is_short_integers(case, slot) for slot in "XY"))


def _y_is_no_shape(case: t.Case) -> bool:
    """Whether TensorRT is asked to build with a Y that it cannot take for the sizes."""
    if not case.dynamic or not case.has("Y"):
        return False
    y = case.input("Y")
    if _y_lacks_value_range(case):
        # TensorRT rules these out as shape tensors, so Paddle may not ask for their range.
        return y.dtype == "float16" or math.prod(y.shape) > 64
    is_one_size = y.shape == (1,) or (y.shape == () and y.weight)
    return not (is_one_size and _is_short_integers(case, "Y"))


def _y_is_another_size(case: t.Case) -> bool:
    """Whether Y is one integer that TensorRT takes for a size, and not the right one."""
    if not case.dynamic or not case.has("Y") or _y_lacks_value_range(case) or _y_is_no_shape(case):
        return False
    y = case.input("Y")
    return y.rank == 0 or bool((y.values > 1).any())


EXPAND_AS_V2 = trt_bugs(
    "expand_as_v2-trt-values-of-y",
    "The converter takes Y's values, not its shape, for the result's shape.",
    {
        "crash": _y_is_no_shape,
        "build-error": _y_lacks_value_range,
        "mismatch": _y_is_another_size,
    },
)
