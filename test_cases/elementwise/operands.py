"""Shapes and values for two operands that broadcast."""

from collections.abc import Callable
from typing import Any

import numpy as np

import trt_ut as t

Shape = tuple[int | t.Dim, ...]
Recipe = Callable[[t.Feed], Any]


def broadcast_shapes(draw: t.Draw, *, any_axis: bool, square: bool) -> tuple[Shape, Shape, int]:
    """The shapes of X and Y, and the axis of the longer at which the shorter starts.

    All dims of a `square` pair are equal or 1, so that the shorter fits at any axis.
    """
    # The axis matters only where the ranks differ.
    unequal = ("shorter", "shorter", "shorter", "both") * (4 if any_axis else 1)
    form = draw.choice("same", "ones", "ones", *unequal)
    swap = draw.flag(3)
    # Dims of size 1 hide a wrong alignment, so most come from the forms that ask for them.
    least, low = {"same": 0, "ones": 1}.get(form, 2), draw.choice(1, 2, 2, 2, 2, 2)
    full: Shape = draw(t.shapes((least, 5), low))
    if square:
        full = (draw(t.dims(2, 3)),) * min(len(full), 4)
    rank = len(full)
    if form in unequal:
        rank = 0 if draw.flag(16) else draw.integer(1, rank - 1)
    spare = len(full) - rank
    # A scalar can start at any dim, but not past the last.
    axis = draw.integer(0, min(spare, len(full) - 1)) if any_axis and full else -1
    start = spare if axis < 0 else axis
    long, short = list(full), list(full[start : start + rank])
    for index, dim in enumerate(short if form in ("ones", "both") else ()):
        side = draw.choice("neither", "neither", "neither", "short", "short", "long", "sometimes")
        if side == "short":
            short[index] = 1
        elif side == "sometimes" and isinstance(dim, t.Dim):
            short[index] = dim.or_one()
        elif side == "long" and not square:
            long[start + index] = 1
    return (tuple(short), tuple(long), axis) if swap else (tuple(long), tuple(short), axis)


def on_grid(feed: t.Feed) -> Any:
    """Multiples of 1/4. A quotient of two is whole, or too far from whole to round to it."""
    values = t.Values()(feed)
    return np.rint(values * 4) / 4 if feed.dtype.startswith("float") else values


def divisors(recipe: Recipe) -> Recipe:
    """The recipe, with 2 in place of 0."""

    def values(feed: t.Feed) -> Any:
        drawn = recipe(feed)
        return np.where(drawn == 0, 2, drawn)

    return values
