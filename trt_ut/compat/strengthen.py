"""More feeds for an in-tree program: signed, distinct values, and other shapes of its profile."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.case import Arrays, Case
from ..core.pir import case_as_legacy
from ..core.program import Array
from ..generate.feeds import stable_seed
from ..oracle.tolerances import HALF_MAX, TABLE
from .native import native_outputs

Shapes = dict[str, tuple[int, ...]]

# Integers are data in these slots only; floats are data in all but those that follow.
_INTEGER_DATA = {"X", "Y", "Input", "Condition", "Updates", "x", "y"}
_FLOAT_SETTINGS = re.compile(
    r"scale|size|shape|rois|box|anchor|start|end|step|min|max|variance|zeropoint|mask|tensor$",
    re.IGNORECASE,
)
# Their integers are indices or lengths, or overflow in a way that no backend defines.
_FIXED_INTEGERS = {"one_hot", "one_hot_v2", "sequence_mask", "reduce_prod", "elementwise_pow"}
_MAX_ELEMENTS = 1 << 20
_WIDE = 16  # floats then pass the bends of relu6, hardswish and softplus


def strengthened(case: Case, seed: int) -> Case:
    """The case with the added feeds that native Paddle accepts, after its own."""
    own, held = case.feeds[0], _held_tensors(case)
    baseline = native_outputs(case) if _resizable(case, held) else None
    if baseline is None:
        return case
    rng = np.random.default_rng(stable_seed(seed, case.note))
    feeds = [own]
    for number, shapes in enumerate(_shapes(case, held)):
        scale = _WIDE if number == 1 and case.is_pir else 1
        for feed in _attempts(case, shapes, held, rng, scale):
            if acceptable(native_outputs(_with_feeds(case, [own, feed], first=1)), baseline):
                feeds.append(feed)
                break
    return case if len(feeds) == 1 else _with_usual_tolerance(_with_feeds(case, feeds))


def in_other_precision(case: Case) -> Case:
    """The tensors keep their dtypes. For fp16, their values become ones that half holds."""
    if case.precision == "fp16":
        return replace(case, precision="fp32", note=f"{case.note}, in fp32")
    feeds, weights = [*map(_rounded, case.feeds)], _rounded(case.weights)
    half = replace(case, precision="fp16", feeds=feeds, weights=weights)
    return _with_usual_tolerance(replace(half, note=f"{case.note}, in fp16"))


def _rounded(arrays: Arrays) -> Arrays:
    return {
        name: a.clip(-HALF_MAX, HALF_MAX).astype(np.float16).astype(a.dtype).reshape(a.shape)
        if a.dtype.kind == "f" and np.isfinite(a).all()
        else a
        for name, a in arrays.items()
    }


def _attempts(
    case: Case, shapes: Shapes, held: set[str], rng: np.random.Generator, scale: int
) -> Iterator[Arrays]:
    """An op such as log has no use for negative values, and acosh has none for small ones."""
    own, half = case.feeds[0], case.precision != "fp32"
    repeated = {name: np.resize(array, shapes[name]) for name, array in own.items()}
    for signed in (True, False) if set(own) - held else ():
        yield repeated | {
            name: _values(rng, shapes[name], array, scale, signed=signed, half=half)
            for name, array in own.items()
            if name not in held
        }
    if any(shapes[name] != array.shape for name, array in own.items()):
        yield repeated


def _with_usual_tolerance(case: Case) -> Case:
    """The module's suits its own precision, and its own values, which seldom cancel or grow."""
    tolerance, table = case.tolerance, TABLE[case.precision]
    if tolerance:
        rtol, atol = max(tolerance.rtol, table.rtol), max(tolerance.atol, table.atol)
        tolerance = replace(tolerance, rtol=rtol, atol=atol, flat=False)
    return replace(case, tolerance=tolerance)


def _with_feeds(case: Case, feeds: list[Arrays], first: int = 0) -> Case:
    """The program declares as -1 each dim in which the feeds differ."""
    declared = {
        name: tuple(
            sizes[0] if len(set(sizes)) == 1 else -1
            for sizes in zip(shape, *(feed[name].shape for feed in feeds), strict=True)
        )
        for name, shape in case.input_shapes.items()
    }
    return replace(case, feeds=feeds[first:], declared_shapes=declared)


def acceptable(outputs: Arrays | None, baseline: Arrays) -> bool:
    """Native Paddle answers a feed outside the op's domain with NaN, infinity or nothing."""
    return outputs is not None and all(
        (array.size or not baseline[name].size)
        and (np.isfinite(array).all() or not np.isfinite(baseline[name]).all())
        for name, array in outputs.items()
    )


def _held_tensors(case: Case) -> set[str]:
    """Indices, shapes and settings, and all that they are computed from."""
    known = {**case.weights, **case.feeds[0]}
    held = set(case.lod)
    for op in reversed(case_as_legacy(case).ops):
        if held.intersection(op.output_names):
            held.update(op.input_names)
        for slot, names in op.inputs.items():
            for name in names:
                if name in known and known[name].dtype.kind in "iu":
                    data = slot in _INTEGER_DATA and op.type not in _FIXED_INTEGERS
                else:
                    index = name not in known and slot.lower() in ("index", "ids", "axis", "k")
                    data = not (index or _FLOAT_SETTINGS.search(slot))
                if not data:
                    held.add(name)
    return held


def _resizable(case: Case, held: set[str]) -> set[str]:
    """Indices are repeated to fill a shape, if the program itself declares that theirs varies."""
    return {name for name, shape in case.input_shapes.items() if name not in held or -1 in shape}


def has_indices(case: Case) -> bool:
    """Native Paddle trusts indices, so what they may point into must not shrink."""
    tensors = {**case.weights, **case.feeds[0]}
    return any(tensors[name].dtype.kind in "iu" for name in _held_tensors(case) & set(tensors))


def _middle(low: int, high: int, *others: int) -> int:
    """It keeps a factor that all the sizes share, as temporal_shift needs of its batch."""
    step = math.gcd(low, high, *others) or 1
    return (low + high) // 2 // step * step


def _shapes(case: Case, held: set[str]) -> Iterator[Shapes]:
    """The case's own shapes twice, then the profile's max, min, opt and middle."""
    own = {name: array.shape for name, array in case.feeds[0].items()}
    yield from (own, own)
    if case.profile is None or case.lod:
        return
    seen, indexed = [own], has_indices(case)
    for point in ("max", "min", "opt", "middle"):
        shapes = dict(own)
        for name in _resizable(case, held):
            span = case.profile[name]
            middle = tuple(map(_middle, span.min, span.max, span.opt, own[name]))
            shape = middle if point == "middle" else getattr(span, point)
            shapes[name] = tuple(map(max, shape, own[name])) if indexed else shape
        affordable = all(
            0 < math.prod(shape) <= max(_MAX_ELEMENTS, math.prod(own[name]))
            for name, shape in shapes.items()
        )
        if affordable and shapes not in seen:
            seen.append(shapes)
            yield shapes


def _values(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    own: Array,
    scale: int,
    *,
    signed: bool,
    half: bool,
) -> Array:
    """Never zero, which may be a divisor, and distinct as far as the dtype has room."""
    count, dtype = math.prod(shape), own.dtype
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    signs = np.ones(count, int)
    if signed and dtype.kind != "u":
        signs = rng.permutation(np.resize([-1, 1], count))
    if dtype.kind == "f":
        sizes = (rng.permutation(count) + rng.uniform(0.1, 0.9, count)) * (
            2 * scale / max(count, 1)
        )
        sizes = np.maximum(sizes, 2.0**-14).astype(np.float16) if half else sizes
    else:
        reach = min(max(count, 9, int(np.abs(own).max(initial=0))), np.iinfo(dtype).max, 1 << 15)
        sizes = np.resize(rng.permutation(reach) + 1, count)
    return np.asarray(signs * sizes, dtype).reshape(shape)
