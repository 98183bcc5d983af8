"""Values as Python source, for the files that trt_ut writes for people to run."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from .case import Arrays
from .schema import flat_values

MAX_INLINE_ELEMENTS = 20_000
_WIDTH = 100
_INDENT = "    "


def too_many_to_write(*tensors: Arrays) -> bool:
    return sum(array.size for each in tensors for array in each.values()) > MAX_INLINE_ELEMENTS


def literal(value: Any, depth: int = 0, used: int = 16) -> str:
    """Python source for a value, on one line if that fits. All text goes through `repr`."""
    line = _one_line(value)
    if len(line) + used <= _WIDTH:
        return line
    outer, inner = _INDENT * depth, _INDENT * (depth + 1)
    if isinstance(value, np.ndarray):
        data = textwrap.fill(
            ", ".join(_elements(value)),
            _WIDTH,
            initial_indent=inner,
            subsequent_indent=inner,
            break_on_hyphens=False,
        )
        return f"np.array([\n{data}\n{outer}], {value.dtype.name!r}).reshape({value.shape!r})"
    ends: Sequence[str]
    if isinstance(value, SimpleNamespace):
        ends, items = ("Data(", ")"), [(f"{key}=", item) for key, item in vars(value).items()]
    elif isinstance(value, Mapping):
        ends, items = "{}", [(f"{key!r}: ", item) for key, item in value.items()]
    elif isinstance(value, list | tuple):
        ends, items = "[]" if isinstance(value, list) else "()", [("", item) for item in value]
    else:
        return line
    lines = [
        f"{inner}{key}{literal(item, depth + 1, len(inner + key) + 1)},\n" for key, item in items
    ]
    return f"{ends[0]}\n{''.join(lines)}{outer}{ends[1]}"


def _one_line(value: Any) -> str:
    if isinstance(value, np.ndarray):
        flat = f"np.array([{', '.join(_elements(value))}], {value.dtype.name!r})"
        return flat if value.ndim == 1 else f"{flat}.reshape({value.shape!r})"
    if isinstance(value, np.generic):
        return _one_line(value.item())
    if isinstance(value, SimpleNamespace):
        return f"Data({', '.join(f'{key}={_one_line(item)}' for key, item in vars(value).items())})"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_one_line(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_one_line, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_one_line, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return _non_finite(str(value))
    return repr(value)


def _elements(array: np.ndarray[Any, Any]) -> list[str]:
    return [_non_finite(v) if isinstance(v, str) else repr(v) for v in flat_values(array)]


def _non_finite(name: str) -> str:
    return {"nan": "np.nan", "inf": "np.inf", "-inf": "-np.inf"}[name]
