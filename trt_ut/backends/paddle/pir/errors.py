"""Whose fault an error in Paddle's conversion code is."""

from __future__ import annotations

import inspect
import re
import traceback
from functools import lru_cache
from pathlib import Path
from types import CodeType

from ...base import BlockedError, DeclinedError

NAME = "paddle.tensorrt"
# A converter that asks one of these for what the other has was handed the wrong one.
_OPERANDS = ("ITensor", "Weights")
_NO_FLOAT64 = "Could not implicitly convert NumPy data type: f64"


class ConversionError(Exception):
    """A converter, or the driver around it, gave up."""


def explained(error: Exception, operands: set[str], tensorrt: str, logged: str = "") -> Exception:
    """The error with its place in the converters, unless the install is at fault.

    `logged` is TensorRT's first error, of which Python sees only the consequence.
    """
    text, owner = str(error), getattr(error, "obj", None)
    frames = [
        (frame.f_code, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals["__name__"].startswith(NAME)
    ]
    if isinstance(error, AttributeError) and type(owner).__name__ not in _OPERANDS:
        home = getattr(owner, "__module__", None) or getattr(owner, "__name__", "")
        if home.startswith("tensorrt"):
            return BlockedError(f"TensorRT {tensorrt} has no {error.name}")
        if inspect.ismodule(owner) and home.startswith("paddle") and not home.startswith(NAME):
            return BlockedError(f"the source does not fit this Paddle, which has no {error.name}")
    if "plugin creator" in text:
        return BlockedError(f"this install lacks a plugin: {text}")
    places = [(Path(code.co_filename).name, code.co_name) for code, _ in frames]
    if places and places[-1][1] == "map_dtype":
        return DeclinedError(f"Paddle's driver takes no {text.split()[-1].lower()}", excused=True)
    if _NO_FLOAT64 in text:
        return DeclinedError("Paddle's driver takes no float64", excused=True)
    code = "".join(_source_up_to(*frame) for frame in frames)
    moved = operands.intersection(re.findall(r"""attrs(?:\(\))?(?:\.get\(|\[)["'](\w+)""", code))
    if moved and not logged and ("NoneType" in text or text.strip("'") in moved):
        return BlockedError(
            f"the source does not fit this Paddle, in which {min(moved)} is no attribute"
        )
    place = "".join(f" ({file}, in {function})" for file, function in places[-1:])
    return ConversionError(logged or f"{type(error).__name__}: {text}{place}")


@lru_cache(256)
def _source_up_to(code: CodeType, line: int) -> str:
    """An attribute that is read only after the failing line cannot be the cause."""
    lines, first = inspect.getsourcelines(code)
    return "".join(lines[: line - max(first, 1) + 1])
