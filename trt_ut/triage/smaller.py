"""Ways to make a case from a model small, and to take its owner's weights out of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.case import Case, ShapeRange
from ..core.program import Array
from ..core.verdict import Verdict
from .reduce import Reduced

_SMALL = 16  # no kernel or window is larger, as a rule, so such sizes stay
_SIZE_ATTRIBUTES = ("shape", "groups", "group", "ends", "out_h", "out_w", "depth")


def made_small(reduced: Reduced, judge: Callable[[Case], Verdict]) -> Reduced:
    """With small sizes and random weights, as far as it still ends in the same way."""
    best = reduced.verdict

    def still_fails(case: Case) -> bool:
        nonlocal best
        reduced.culprit.runs += 1
        if same := (verdict := judge(case)).ends_like(best):
            best = verdict
        return same

    for number, sizes in enumerate(list(size_changes(best.case))):
        if still_fails(resized(best.case, sizes)) and not number:
            break
    if best.case.weights:
        still_fails(with_random_weights(best.case))
    return replace(reduced, verdict=replace(best, culprit=reduced.culprit))


def size_changes(case: Case) -> Iterator[dict[int, int]]:
    """Large sizes with small ones in their place: all at once, and then each alone."""
    spans = (span for each in case.ranges.values() for span in (each.min, each.opt, each.max))
    shapes = (*spans, *(array.shape for array in case.weights.values()))
    sizes = sorted({size for shape in shapes for size in shape})
    large = [size for size in sizes if size > _SMALL]
    least = max([8, *(size + 2 - size % 2 for size in sizes if size <= _SMALL)])
    # Equal sizes stay equal, and the others keep their order and whether they are odd.
    smaller = {size: min(size, least + 2 * rank + size % 2) for rank, size in enumerate(large)}
    yield from [smaller] * bool(large)
    yield from ({size: smaller[size]} for size in reversed(large) if large[1:])


def resized(case: Case, sizes: Mapping[int, int]) -> Case:
    """Paddle may reject it."""

    def size(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(size, value))
        return sizes.get(value, value) if type(value) is int else value

    def part(array: Array) -> Array:
        kept = np.array(array[tuple(map(slice, size(array.shape)))])
        if kept.dtype.kind == "i" and kept.ndim <= 1 and kept.size <= 8:  # it holds sizes
            return np.array(size(kept.tolist()), kept.dtype)
        limit = min(sizes.values())  # an index must stay within what it indexes
        return kept % limit if kept.dtype.kind == "i" and kept.max(initial=0) >= limit else kept

    ops = [
        replace(op, attrs={k: size(v) if k in _SIZE_ATTRIBUTES else v for k, v in op.attrs.items()})
        for op in case.ops
    ]
    return replace(
        case,
        ops=ops,
        feeds=[{name: part(array) for name, array in feed.items()} for feed in case.feeds],
        weights={name: part(array) for name, array in case.weights.items()},
        profile=case.profile
        and {k: ShapeRange(*size((s.min, s.opt, s.max))) for k, s in case.profile.items()},
        declared_shapes={name: size(shape) for name, shape in case.declared_shapes.items()},
    )


def with_random_weights(case: Case) -> Case:
    """Each float weight of several elements keeps only its range."""
    rng = np.random.default_rng(0)

    def stand_in(array: Array) -> Array:
        if array.dtype.kind != "f" or array.size < 2 or not np.isfinite(array).all():
            return array
        values = rng.uniform(array.min(), array.max(), array.shape)
        return (values if case.precision == "fp32" else values.astype(np.float16)).astype(
            array.dtype
        )

    return replace(case, weights={name: stand_in(array) for name, array in case.weights.items()})
