"""The JSON shape of a case file, and tensors to and from it."""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from .case import Tolerance
from .program import DTYPES, Array, Signature

FORMAT = 3  # the newest. A file says the oldest whose readers would not misread it.
MAX_ELEMENTS = 1 << 26
MAX_RANK = 9  # Paddle's own limit
_MANY = 1 << 14

_Size = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
_Shape = Annotated[tuple[_Size, ...], msgspec.Meta(max_length=MAX_RANK)]
_Int32s = tuple[Annotated[int, msgspec.Meta(ge=-(1 << 31), lt=1 << 31)], ...]
_Scalar = bool | int | float | str


class FieldError(ValueError):
    """A field of a case file is wrong."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")


class TensorJson(msgspec.Struct):
    dtype: str
    shape: _Shape
    data: msgspec.Raw  # decoded only after the shape has passed the size limit


class OpJson(msgspec.Struct):
    type: str
    inputs: dict[str, list[str]]
    outputs: dict[str, list[str]]
    attrs: dict[str, _Scalar | list[_Scalar]] = {}
    signature: Signature | msgspec.UnsetType = msgspec.UNSET


class RangeJson(msgspec.Struct, omit_defaults=True):
    min: _Shape
    opt: _Shape
    max: _Shape
    min_value: _Int32s | None = None
    opt_value: _Int32s | None = None
    max_value: _Int32s | None = None


class Header(msgspec.Struct):
    format: int = 1


class CaseJson(msgspec.Struct, kw_only=True, omit_defaults=True):
    format: int | None = None
    note: str | None = None
    ops: Annotated[list[OpJson], msgspec.Meta(min_length=1)]
    subject: _Size = 0
    outputs: Annotated[list[str], msgspec.Meta(min_length=1)]
    output_dtypes: dict[str, str] = {}
    precision: Literal["fp32", "fp16", "int8"] | None = None
    profile: dict[str, RangeJson] | None = None
    max_batch_size: Annotated[int, msgspec.Meta(ge=1, lt=1 << 31)] | None = None
    device_inputs: list[str] = []
    tolerance: Tolerance | None = None
    lod: dict[str, list[list[_Size]]] = {}
    expected_nodes: tuple[_Size, _Size] | None = None
    declared_shapes: dict[str, tuple[int, ...]] = {}
    value_mix: str | None = None
    graph: bool = False
    pattern: str = ""
    passes: list[str] | None = None
    usage: str = "plain"
    weights: dict[str, TensorJson] | None = None
    feeds: Annotated[list[dict[str, TensorJson]], msgspec.Meta(min_length=1)]
    expected: list[dict[str, TensorJson]] = []


def json_number(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become the strings "nan", "inf" and "-inf"."""
    if isinstance(value, list):
        return [json_number(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def flat_values(array: Array) -> list[Any]:
    """The elements as JSON values, floats in the fewest digits that read back the same."""
    if array.dtype.kind == "f":
        return [json_number(float(text)) for text in array.ravel().astype(str)]
    return list(array.ravel().tolist())


def encode_tensor(array: Array) -> TensorJson:
    quick = array.size > _MANY and array.dtype.kind == "f"
    values = _few_digits(array.ravel()) if quick else flat_values(array)
    return TensorJson(array.dtype.name, array.shape, msgspec.Raw(msgspec.json.encode(values)))


def _few_digits(array: Array) -> list[Any]:
    """Not the fewest digits, which are slow to find, but few that read back the same."""
    with np.errstate(all="ignore"):
        short = exact = array.astype(np.float64)
        exponent = np.floor(np.log10(np.abs(exact)))
        for digits in (9, 8, 7):
            scale = 10.0 ** (digits - 1 - exponent)
            rounded = np.rint(exact * scale) / scale
            short = np.where(rounded.astype(array.dtype) == array, rounded, short)
    values = short.tolist()
    for index in np.flatnonzero(~np.isfinite(exact)):
        values[index] = str(values[index])
    return list(values)


def check_dtype(dtype: str, field: str) -> None:
    if dtype not in DTYPES:
        raise FieldError(field, f"{dtype!r} is not one of {', '.join(DTYPES)}")


def check_size(shape: tuple[int, ...], field: str) -> None:
    if math.prod(size or 1 for size in shape) > MAX_ELEMENTS:
        raise FieldError(field, f"{list(shape)} is over the limit of 2^26 elements")


def decode_tensor(tensor: TensorJson, field: str) -> Array:
    check_dtype(tensor.dtype, f"{field}.dtype")
    check_size(tensor.shape, f"{field}.shape")
    field += ".data"
    kind = np.dtype(tensor.dtype).kind
    element: Any = {"f": float | Literal["nan", "inf", "-inf"], "b": bool | Literal[0, 1]}.get(
        kind, int | float
    )
    try:
        values = msgspec.json.decode(tensor.data, type=list[element])
    except msgspec.DecodeError as error:
        raise FieldError(field, f"not a flat list of {tensor.dtype}: {error}") from None
    if len(values) != math.prod(tensor.shape):
        raise FieldError(field, f"{len(values)} values do not fill shape {list(tensor.shape)}")
    if kind in "iu":
        limits = np.iinfo(tensor.dtype)
        for value in values:
            if value != int(value) or not limits.min <= value <= limits.max:
                raise FieldError(field, f"{value} does not fit {tensor.dtype}")
    try:
        with np.errstate(over="raise"):
            exact = np.array(values, np.float64 if kind == "f" else tensor.dtype)
            return exact.astype(tensor.dtype).reshape(tensor.shape)
    except FloatingPointError:
        raise FieldError(field, f"a value overflows {tensor.dtype}") from None
