"""Draws that the layout ops share.

Selection favours whatever is rare, so a form drawn once in 50 still takes a few of 25 cases.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import trt_ut as t

from ..sizes import any_rank, item_shape

Size = int | t.Dim
ONEDNN = "Only oneDNN kernels read it."


def any_axis(draw: t.Draw, rank: int) -> int:
    """An axis from either end. `-rank` is likelier: it names the batch dim without being 0."""
    return -max(rank, 1) if draw.flag() else draw.axis(rank)


def small_shape(draw: t.Draw, rank: int, low: int = 1) -> list[t.Dim]:
    """New dims that stay small at a high rank, or when the op multiplies them."""
    sizes = [low + draw.choice(1, 2, 0) for _ in range(rank)]
    return [t.Dim(low, size, size + (2 if rank < 5 else 1)) for size in sizes]


def integers(draw: t.Draw, values: Sequence[Size]) -> t.TensorConfig:
    """A list attribute as one tensor. Most of those in int64 are weights."""
    weight = draw.flag(4)
    dtype = "int64" if draw.flag(2 if weight else 24) else "int32"
    return any_rank(draw, t.constant(values, dtype, weight=weight))


def integer_list(draw: t.Draw, values: Sequence[Size]) -> list[t.TensorConfig]:
    """A list attribute as one tensor an item, all of one rank."""
    dtype = "int64" if draw.flag(24) else "int32"
    shape = item_shape(draw, scalar_one_in=5)
    items = [replace(t.constant(value, dtype), shape=shape) for value in values]
    return [draw.operand(item, one_in=5) for item in items]


def list_argument(
    draw: t.Draw,
    form: str,
    names: tuple[str, str, str],
    values: Sequence[Size],
    decoy: Sequence[int],
) -> dict[str, Any]:
    """`values` as an "attribute", a "tensor" or a "list" of tensors, under its name in `names`.

    Beside a tensor form, the attribute holds `decoy`.
    """
    attribute, tensor, tensors = names
    if form == "attribute" or not values:
        return {attribute: list(values)}
    if form == "tensor":
        return {tensor: integers(draw, values), attribute: list(decoy)}
    return {tensors: integer_list(draw, values), attribute: list(decoy)}


def broadcast_source(draw: t.Draw, target: Sequence[t.Dim]) -> list[Size]:
    """A shape that broadcasts to `target`."""
    missing = min(draw.choice(0, 0, 0, 1, 1, 2, 6), len(target))
    options: list[list[Size]] = [[dim, 1, dim, 1, dim.or_one()] for dim in target[missing:]]
    return [draw.choice(*sizes) for sizes in options]
