"""Comparing one feed's outputs with the reference's."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.case import Arrays, Case
from ..core.program import Array
from ..core.results import Difference, Element, Window
from ..core.schema import flat_values
from .detections import unpad_detections
from .ties import settle_ties
from .tolerances import HALF_MAX, allowance, tolerance_of

_WORST = 8
_WINDOW = 24
_PIECE = 1 << 15  # elements


@dataclass(frozen=True)
class Expectation:
    """What one feed should give. `expected` is in single precision where `dtypes` says half."""

    case: Case
    feed: int
    expected: Arrays
    magnitudes: Arrays
    dtypes: Mapping[str, str]

    def compare(
        self, actual: Arrays, blocked: Collection[str] = ()
    ) -> tuple[Difference | None, float]:
        """The first output that differs, if any, and the share of the allowance that was used.

        A wrong dtype comes last where the values can still be compared: accepted as a bug, it must
        not hide wrong ones.
        """
        case, used, dtype = self.case, 0.0, None
        actual = unpad_detections(case, case.feeds[self.feed], actual)
        actual = settle_ties(case, case.feeds[self.feed], self.expected, actual)
        for name, wanted in self.expected.items():
            got = actual.get(name)
            if got is None:
                return self._difference("missing", name, wanted, np.empty(0)), used
            if got.shape != wanted.shape:
                return self._difference("shape", name, wanted, got), used
            if got.dtype != self.dtypes[name]:
                dtype = dtype or self._difference("dtype", name, wanted, got)
                if not got.dtype.kind == wanted.dtype.kind == "f":
                    if not (_holds(wanted.dtype, got) and _holds(got.dtype, wanted)):
                        return dtype, used
                    got = got.astype(wanted.dtype)
            if name in blocked or np.array_equal(wanted, got):
                continue
            allowed, excess = self._against_allowance(name, got)
            if (excess > 1).any():
                difference = self._difference("values", name, wanted, got)
                return _detail(difference, wanted, got, allowed, excess), used
            used = max(used, float(excess.max(initial=0)))
        return dtype, used

    def _against_allowance(self, name: str, got: Array) -> tuple[Array, Array]:
        """Each element's allowance and excess. Piece by piece, the steps stay in the cache."""
        case, wanted, sizes = self.case, self.expected[name], self.magnitudes.get(name)
        flat = [None if a is None else np.ravel(a) for a in (wanted, got, sizes)]
        allowed, excess = np.empty((2, wanted.size))
        for piece in (slice(at, at + _PIECE) for at in range(0, wanted.size, _PIECE)):
            a, b, size = (None if each is None else each[piece] for each in flat)
            assert a is not None and b is not None
            allowed[piece] = allowance(case, name, a, size)
            excess[piece] = _excess(a, b, allowed[piece], half=case.precision != "fp32")
        return allowed.reshape(wanted.shape), excess.reshape(wanted.shape)

    def compare_inputs(self, after: Arrays) -> Difference | None:
        """Device inputs must come back as they went in."""
        for name, got in after.items():
            sent = self.case.feeds[self.feed][name]
            if got.tobytes() != sent.tobytes():
                return self._difference("input-changed", name, sent, got)
        return None

    def _difference(self, kind: str, name: str, wanted: Array, got: Array) -> Difference:
        tolerance = tolerance_of(self.case)
        inexact = wanted.dtype.kind == "f"
        return Difference(
            kind=kind,
            output=name,
            feed=self.feed,
            expected_shape=list(wanted.shape),
            actual_shape=list(got.shape),
            expected_dtype=self.dtypes.get(name, wanted.dtype.name),
            actual_dtype=got.dtype.name,
            total=wanted.size,
            rtol=tolerance.rtol * inexact,
            atol=tolerance.atol * inexact,
        )


def _holds(dtype: np.dtype[Any], values: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return bool(np.array_equal(values.astype(dtype), values))


def _excess(wanted: Array, got: Array, allowed: Array, *, half: bool) -> Array:
    """Each element's error over its allowance; infinite where no tolerance would do."""
    if wanted.dtype.kind != "f":
        return np.where((wanted == got) | np.isinf(allowed), 0.0, np.inf)
    a, b = wanted.astype(np.float64), got.astype(np.float64)
    with np.errstate(all="ignore"):
        ratio = np.abs(a - b) / allowed
        same = (a == b) | (np.isnan(a) & np.isnan(b)) | np.isinf(allowed)
        if half:  # a result beyond half's range may overflow, or stop at the end of the range
            same |= (np.abs(a) + allowed > HALF_MAX) & np.isfinite(a) & (b * np.sign(a) >= HALF_MAX)
    return np.where(same, 0.0, np.where(np.isnan(ratio), np.inf, ratio))


def _detail(
    difference: Difference, wanted: Array, got: Array, allowed: Array, excess: Array
) -> Difference:
    difference.wrong = int((excess > 1).sum())
    shown = min(_WORST, difference.wrong)
    near = np.flatnonzero(excess >= np.partition(excess, -shown, None)[-shown])
    with np.errstate(all="ignore"):
        a, b = (array.ravel()[near].astype(np.float64) for array in (wanted, got))
        order = near[np.lexsort((-np.nan_to_num(np.abs(a - b)), -excess.ravel()[near]))[:shown]]
    allowed = np.asarray(np.minimum(allowed, 3e38), np.float32)  # for fewer digits
    difference.worst = [
        Element(
            [int(i) for i in np.unravel_index(flat, wanted.shape)],
            *(flat_values(array.ravel()[flat : flat + 1])[0] for array in (wanted, got, allowed)),
        )
        for flat in order
    ]
    largest = float(excess.max())
    difference.excess = largest if np.isfinite(largest) else None
    difference.window = _window(difference.worst[0].index, wanted, got, allowed)
    return difference


def _window(worst: list[int], *arrays: Array) -> Window:
    origin = list(worst)
    for axis in range(len(worst))[-2:]:
        origin[axis] = max(0, min(worst[axis] - _WINDOW // 2, arrays[0].shape[axis] - _WINDOW))
    region: Any = (*origin[:-2], *(slice(start, start + _WINDOW) for start in origin[-2:]))
    rows = ([flat_values(row) for row in np.atleast_2d(array[region])] for array in arrays)
    return Window(origin, *rows)


def relative_errors(expected: Arrays, actual: Arrays) -> dict[str, float | None]:
    """Of each float output, the largest error over the largest value. None if it is not finite."""
    errors: dict[str, float | None] = {}
    for name, wanted in expected.items():
        got, finite = actual.get(name), np.isfinite(wanted)
        if wanted.dtype.kind == "f" and got is not None and got.shape == wanted.shape:
            error = float(np.abs(got[finite] - wanted[finite]).max(initial=0))
            largest = float(np.abs(wanted[finite]).max(initial=0)) or 1
            errors[name] = error / largest if np.isfinite(error) else None
    return errors


def describe(difference: Difference) -> str:
    """One line that names the tensor and the fault."""
    d = difference
    where = f"feed {d.feed}" + (", after saving and reloading the engine" if d.reloaded else "")
    if d.kind == "values":
        worst = d.worst[0]
        fault = (
            f"has {d.wrong} of {d.total} values wrong, the worst at {worst.index}: "
            f"got {worst.actual}, expected {worst.expected}"
        )
    else:
        fault = {
            "shape": f"has shape {d.actual_shape}, not {d.expected_shape}",
            "dtype": f"has dtype {d.actual_dtype}, not {d.expected_dtype}",
            "missing": "is missing from the outputs",
            "input-changed": "is an input, and the engine changed it",
        }[d.kind]
    return f"{d.output} {fault} ({where})"
