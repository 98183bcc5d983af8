"""Numbers, tensors and ops as the page shows them. Everything here is plain text or data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

import numpy as np

from ..core.outcomes import Outcome
from ..core.program import Array, OpConfig
from ..core.results import Element, Finding, Number
from ..core.schema import json_number

_WHOLE_TENSOR = 96  # a larger one shows only the ends of each dim
_MAX_LINES = 24
_EXACT_IN_SCRIPT = 1 << 53


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def some(names: list[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def number(value: float) -> str:
    text = f"{value:.3g}"
    return f"{float(text):,.0f}" if 999 < abs(value) < 1e7 else text


def rounded_up(value: float) -> str:
    """Three digits, and never less than the value, so that a tolerance read off the page passes."""
    return number(float(Context(3, ROUND_CEILING).create_decimal(Decimal(repr(value)))))


def apart(a: float, b: float) -> tuple[str, str]:
    """Both in three digits, or in as many as tell them apart."""
    longer = ((f"{a:.{digits}g}", f"{b:.{digits}g}") for digits in range(4, 18))
    short = number(a), number(b)
    return next((pair for pair in (short, *longer) if pair[0] != pair[1]), short)


def times(excess: float) -> str:
    """An error over its allowance. That of an expected zero can be next to nothing."""
    return "over a million" if excess > 1e6 else apart(excess, 1)[0]


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def in_order(by_outcome: Mapping[Outcome, Any]) -> list[tuple[Outcome, Any]]:
    """The items that are not empty, in the usual order of outcomes."""
    return [(name, by_outcome[name]) for name in Outcome if by_outcome.get(name)]


def op_text(op: OpConfig) -> str:
    """An op as a call, with an argument a line if one line would be long."""

    def slots(names_by_slot: Mapping[str, list[str]]) -> list[str]:
        return [
            f"{slot}={names[0] if len(names) == 1 else '[' + ', '.join(names) + ']'}"
            for slot, names in names_by_slot.items()
        ]

    arguments = [*slots(op.inputs), *(f"{key}={value!r}" for key, value in op.attrs.items())]
    inside = ", ".join(arguments)
    if len(inside) > 80:
        inside = "\n" + "".join(f"    {argument},\n" for argument in arguments)
    return f"{op.type}({inside}) → {', '.join(slots(op.outputs))}"


def tensor_text(array: Array) -> str:
    if not array.size:
        return "no elements"
    long_dims = sum(size > 1 for size in array.shape)
    text = np.array2string(
        array,
        max_line_width=110,
        separator=", ",
        threshold=_WHOLE_TENSOR,
        edgeitems=3 if long_dims <= 2 else 2 if long_dims <= 4 else 1,
        formatter={"all": str},
    )
    lines = [line for line in text.splitlines() if line]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES // 2 : -_MAX_LINES // 2] = [" ..."]
    return "\n".join(lines)


def element_error(element: Element) -> tuple[str, str, str]:
    """An element's error, its allowance, and the one over the other."""
    expected, actual, allowed = element.expected, element.actual, _as_float(element.allowed)
    if isinstance(expected, int) and isinstance(actual, int):
        return str(abs(actual - expected)), "0", "must be exact"
    error = abs(_as_float(actual) - _as_float(expected))
    if not math.isfinite(error):
        return "not finite", number(allowed), "must be exact"
    return *apart(error, allowed), times(error / allowed) if allowed else "must be exact"


def heat_data(finding: Finding) -> dict[str, Any] | None:
    """What the page's script needs to draw a finding's heat maps."""
    difference = finding.difference
    if not difference or not (window := difference.window) or not any(window.expected):
        return None
    return {
        "origin": window.origin,
        "worst": difference.worst[0].index if difference.worst else None,
        "half": finding.precision != "fp32" and difference.expected_dtype.startswith("float"),
        "expected": _for_script(window.expected),
        "actual": _for_script(window.actual),
        "allowed": _for_script(window.allowed),
    }


def _for_script(rows: list[list[Number]]) -> list[list[float | str]]:
    """Integers that a double would round become strings."""
    return [
        [str(v) if type(v) is int and abs(v) >= _EXACT_IN_SCRIPT else json_number(v) for v in row]
        for row in rows
    ]


def _as_float(value: Number) -> float:
    try:
        return float(value)
    except (ValueError, OverflowError):
        return math.nan
