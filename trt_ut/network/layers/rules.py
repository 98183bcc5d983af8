"""The rules on ranks, dtypes and sizes that several kinds of layer share."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..data import Array, NetworkError, UnsupportedError

T = TypeVar("T")
_KINDS = {"f": "floats", "i": "integers", "b": "bools"}


def need(condition: object, problem: str) -> None:
    if not condition:
        raise NetworkError(problem)


def chosen(table: Mapping[str, T], name: str) -> T:
    if name not in table:
        raise UnsupportedError(name)
    return table[name]


def cast(value: Any, dtype: str) -> Array:
    """As the GPU does: a float stops at the ends of an integer type, and NaN gives 0."""
    array = np.asarray(value)
    if array.dtype == dtype:
        return array
    if array.dtype.kind == "f" and dtype.startswith(("int", "uint")):
        limits = np.iinfo(dtype)
        highest = np.nextafter(limits.max + 1.0, 0)
        array = np.clip(np.nan_to_num(array.astype(np.float64)), limits.min, highest)
    return np.asarray(array, dtype) if array.dtype.kind != "i" else array.astype(dtype)


def single(x: Array) -> Array:
    """Half is stored, and computed with in single precision."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def of_kind(kinds: str, *arrays: Array) -> None:
    """All are of one of NumPy's kinds of dtype, and that is among `kinds`."""
    first = arrays[0].dtype
    if any(each.dtype == np.int8 for each in arrays):  # TensorRT 8 takes it for a rounded float
        raise UnsupportedError("int8")
    if first.kind not in kinds:
        raise NetworkError(f"it takes {' or '.join(map(_KINDS.__getitem__, kinds))}, not {first}")
    for other in arrays[1:]:
        if other.dtype.kind != first.kind:
            raise NetworkError(f"its inputs have the dtypes {first} and {other.dtype}")


def broadcastable(*shapes: Sequence[int]) -> None:
    """TensorRT stretches a dim of 1, but adds none."""
    if len(set(map(len, shapes))) > 1:
        raise NetworkError("its inputs differ in rank")
    for sizes in zip(*shapes, strict=True):
        if len({*sizes, 1}) > 2:
            raise NetworkError(f"the shapes {[*map(list, shapes)]} do not broadcast")


def axis_in(axis: int, rank: int) -> int:
    need(0 <= axis < rank, "its axis is out of range")
    return axis


def axes_in(mask: int, rank: int) -> tuple[int, ...]:
    need(0 < mask < 1 << rank, "its axes are out of range")
    return tuple(axis for axis in range(rank) if mask >> axis & 1)


def integers(setting: Any) -> list[int]:
    """A setting that a shape tensor may have replaced."""
    if isinstance(setting, np.ndarray):
        need(setting.dtype.kind == "i" and setting.ndim == 1, "it needs a vector of integers")
        return list(setting.tolist())
    need(setting is not None, "a setting is missing")
    return list(setting)


def output_shape(shape: Sequence[int]) -> Sequence[int]:
    need(min(shape, default=0) >= 0, "a size is negative")
    if math.prod(size or 1 for size in shape) > 1 << 26:
        raise UnsupportedError("an output of more than 2^26 elements")
    return shape
