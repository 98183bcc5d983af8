"""Attribute values as the types that an op's proto declares."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

_NOT_FINITE = ("nan", "inf", "-inf")


class AttrType(NamedTuple):
    element: str  # a NumPy dtype's name, or "str"
    is_list: bool = False

    @property
    def setter(self) -> str:
        """The method of Paddle's OpDesc."""
        plain = self.element in ("str", "bool")
        return "_set_attr" if plain else f"_set_{self.element}{'s' * self.is_list}_attr"


#: By framework.proto's AttrType. The others are blocks, variables and scalars of any dtype.
ATTR_TYPES = {
    0: AttrType("int32"), 1: AttrType("float32"), 2: AttrType("str"), 3: AttrType("int32", True),
    4: AttrType("float32", True), 5: AttrType("str", True), 6: AttrType("bool"),
    7: AttrType("bool", True), 9: AttrType("int64"), 11: AttrType("int64", True),
    12: AttrType("float64", True), 15: AttrType("float64"),
}  # fmt: skip


def exactly(value: Any, kind: AttrType) -> Any:
    """Raises `ValueError` unless the type holds the value. A float may be rounded."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if kind.is_list != isinstance(value, list | tuple):
        raise ValueError
    if kind.is_list:
        return [exactly(item, AttrType(kind.element)) for item in value]
    if kind.element.startswith("float") and value in _NOT_FINITE:
        return float(value)
    if isinstance(value, str) != (kind.element == "str"):
        raise ValueError
    if kind.element == "str":
        return value
    if kind.element.startswith("float"):
        held = not math.isfinite(value) or abs(value) <= float(np.finfo(kind.element).max) * (
            1 + 2e-8
        )
    elif kind.element == "bool":
        held = value in (0, 1)
    else:
        held = np.iinfo(kind.element).min <= value <= np.iinfo(kind.element).max and value % 1 == 0
    if not held:
        raise ValueError
    return {"f": float, "b": bool, "i": int}[kind.element[0]](value)
