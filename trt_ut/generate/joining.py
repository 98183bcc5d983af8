"""Fits an op module's symbolic program around tensors that already have sizes and values.

A module vouches for its program at every size within its dims' ranges, and for every value that
its recipes make. So a tensor fits if the dims can take its sizes and the recipe returns it.
"""

from __future__ import annotations

import bisect
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ..authoring.values import Constant, Values
from ..core.dims import Dim, Size, Sizes, resolve, symbols
from ..core.program import Array, Feed, ProgramConfig
from .assemble import free_symbols
from .feeds import AT_MIN, make_tensor

FEEDS = 5  # at opt, max, min and two other points
Vector = tuple[int, ...]  # a size in each feed


@dataclass(eq=False)
class Value:
    """A tensor of the graph so far."""

    name: str
    arrays: Sequence[Array]  # by feed
    shape: tuple[int, ...]  # as the program declares it
    maker: str = ""  # the type of its op
    weight: bool = False
    constant: bool = False  # computed from weights alone, if at all
    of_shapes: bool = False  # computed from shapes and weights alone
    readers: int = 0

    @cached_property
    def form(self) -> tuple[int, str]:
        return self.arrays[0].ndim, self.arrays[0].dtype.name

    @cached_property
    def sizes(self) -> list[Vector]:
        return list(zip(*(array.shape for array in self.arrays), strict=False))


@dataclass(frozen=True, eq=False)
class Template:
    """One program that a module drew."""

    op: str
    program: ProgramConfig

    @cached_property
    def free(self) -> list[Dim]:
        return free_symbols(self.program)

    @cached_property
    def open(self) -> list[str]:
        """The tensors that may come from the graph: not those that the op writes to."""
        written = {name for op in self.program.ops for name in op.output_names}
        return [name for name in self.program.tensors if name not in written]

    def holds_sizes(self, name: str) -> bool:
        return isinstance(self.program.tensors[name].values, Constant)


@dataclass
class Fit:
    """A template, with the sizes of its symbols and the tensors that were handed to it."""

    template: Template
    half: bool
    bound: dict[Dim, Vector] = field(default_factory=dict)
    handed: dict[str, Value] = field(default_factory=dict)

    def hand(self, name: str, value: Value) -> bool:
        """Whether the sizes fit. If not, nothing changes."""
        tensor, bound = self.template.program.tensors[name], dict(self.bound)
        if value.form != (tensor.rank, tensor.dtype) or (tensor.weight and not value.constant):
            return False
        pairs: list[tuple[Size, Vector]] = list(zip(tensor.shape, value.sizes, strict=True))
        if isinstance(tensor.values, Constant):
            if not value.of_shapes or value.arrays[0].size != len(tensor.values.values):
                return False
            numbers = zip(*(array.ravel().tolist() for array in value.arrays), strict=False)
            pairs += zip(tensor.values.values, numbers, strict=False)
        if not all(self._solve(size, wanted, bound) for size, wanted in pairs):
            return False
        self.bound, self.handed[name] = bound, value
        return True

    def _solve(self, size: Size, wanted: Vector, bound: dict[Dim, Vector]) -> bool:
        """Of several unknown symbols, one takes up the size and the others are at their least."""
        if not isinstance(size, Dim):
            return wanted == (size,) * FEEDS
        if not size.min <= min(wanted) <= max(wanted) <= size.max:
            return False
        unknown = [dim for dim in dict.fromkeys(symbols(size)) if dim not in bound]
        if not unknown:
            return wanted == tuple(resolve(size, _at(bound, feed)) for feed in range(FEEDS))
        for dim in unknown:
            trial = bound | {other: (other.min,) * FEEDS for other in unknown}
            found = wanted if dim is size else _inverse(size, dim, wanted, trial)
            may_vary = len(set(found)) == 1 or dim in self.template.free
            if len(found) == FEEDS and may_vary and is_ordered(found):
                bound |= trial | {dim: found}
                return True
        return False

    def vary(self, rng: random.Random) -> None:
        """Let some of the symbols that are still open change from feed to feed."""
        for position, dim in enumerate(self.template.free):
            if dim not in self.bound and rng.random() < (0.15 if position else 0.6):
                high = min(dim.max, dim.opt + 1)
                others = (rng.randint(dim.min, high) for _ in range(FEEDS - 3))
                self.bound[dim] = (dim.opt, high, dim.min, *others)

    def is_in_domain(self, name: str) -> bool:
        tensor, value = self.template.program.tensors[name], self.handed[name]
        recipe, rng = tensor.values or Values(), np.random.default_rng(0)
        for number, given in enumerate(value.arrays):
            feed = Feed(
                rng, given.shape, tensor.dtype, "", self.half, _at(self.bound, number), given
            )
            if not np.array_equal(np.reshape(recipe(feed), given.shape), given):
                return False
        return True

    def made(self, name: str, kinds: Sequence[str], rng: np.random.Generator) -> list[Array]:
        """A tensor that was not handed, by feed."""
        tensor = self.template.program.tensors[name]
        if tensor.weight:
            return [make_tensor(tensor, _at(self.bound, AT_MIN), kinds[0], self.half, rng)] * FEEDS
        return [
            make_tensor(tensor, _at(self.bound, n), kinds[n], self.half, rng) for n in range(FEEDS)
        ]


def _at(bound: dict[Dim, Vector], feed: int) -> Sizes:
    return {dim: vector[feed] for dim, vector in bound.items()}


def _inverse(size: Dim, dim: Dim, wanted: Vector, bound: dict[Dim, Vector]) -> Vector:
    """The symbol's value in each feed, as far as there is one. A size never falls as it grows."""
    options, found = range(dim.min, dim.max + 1), []
    for feed, number in enumerate(wanted):
        sizes = _at(bound, feed)
        size_at = partial(lambda sizes, value: resolve(size, {**sizes, dim: value}), sizes)
        value = dim.min + bisect.bisect_left(options, number, key=size_at)
        if value > dim.max or size_at(value) != number:
            break
        found.append(value)
    return tuple(found)


def is_ordered(sizes: Sequence[int]) -> bool:
    """A profile needs each size to be largest in the max feed, and least in the min feed."""
    return (sizes[1], sizes[AT_MIN]) == (max(sizes), min(sizes))
