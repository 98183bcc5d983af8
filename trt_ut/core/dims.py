"""Symbolic dims: base symbols with a range, and non-decreasing expressions over them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Sizes = Mapping["Dim", int]


class Dim:
    """A size that may change from feed to feed. Tensors that share the object share the size.

    Sums, products, offsets and floor quotients of dims are dims. None of them decreases when a
    symbol grows, so the symbols' ends give the ends of every expression.
    """

    def __init__(self, min: int, opt: int, max: int) -> None:
        if not min <= opt <= max:
            raise ValueError(f"a Dim needs min <= opt <= max, got {min}, {opt}, {max}")
        self.min, self.opt, self.max = min, opt, max

    def or_one(self) -> Dim:
        """A dim that equals this one in some feeds and broadcasts as 1 in the others."""
        return Dim(0, 1, 1) * (self - 1) + 1

    def __add__(self, other: Size) -> Dim:
        return _Expression(operator.add, self, other)

    __radd__ = __add__

    def __mul__(self, other: Size) -> Dim:
        if bounds(other)[0] < 0 or self.min < 0:
            raise ValueError("the factors of a Dim must not be negative")
        return _Expression(operator.mul, self, other)

    __rmul__ = __mul__

    def __sub__(self, offset: int) -> Dim:
        if isinstance(offset, Dim):
            raise TypeError("a Dim cannot be subtracted: draw the parts and add them")
        return self + -offset

    def __floordiv__(self, divisor: int) -> Dim:
        if isinstance(divisor, Dim) or divisor < 1:
            raise TypeError("a Dim can only be divided by a positive integer")
        return _Expression(operator.floordiv, self, divisor)

    def __repr__(self) -> str:
        return f"Dim({self.min}, {self.opt}, {self.max})"


Size = int | Dim


class _Expression(Dim):
    def __init__(self, combine: Callable[[int, int], int], left: Dim, right: Size) -> None:
        self.combine, self.left, self.right = combine, left, right
        super().__init__(*map(combine, bounds(left), bounds(right)))


def bounds(size: Size) -> tuple[int, int, int]:
    """The min, opt and max of a dim or of a plain integer."""
    return (size.min, size.opt, size.max) if isinstance(size, Dim) else (size, size, size)


def resolve(value: Any, sizes: Sizes) -> Any:
    """Replace each dim in a value or nested list. A symbol missing from `sizes` is at its opt."""
    if isinstance(value, _Expression):
        return value.combine(resolve(value.left, sizes), resolve(value.right, sizes))
    if isinstance(value, Dim):
        return sizes.get(value, value.opt)
    if isinstance(value, list | tuple):
        return [resolve(item, sizes) for item in value]
    return value


def symbols(value: Any) -> Iterator[Dim]:
    """The base symbols in a value or nested list, in order, with repeats."""
    if isinstance(value, _Expression):
        yield from symbols((value.left, value.right))
    elif isinstance(value, Dim):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from symbols(item)
