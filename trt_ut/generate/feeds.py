"""The points of a profile that an engine is run at, and the tensors for each."""

from __future__ import annotations

import hashlib
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..authoring.values import Constant, Values
from ..core.case import Arrays
from ..core.dims import Dim, Sizes, resolve
from ..core.program import Array, Feed, TensorConfig

AT_MIN = 2  # the index of the feed with the smallest sizes


def stable_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8], "little")


def feed_sizes(varying: Sequence[Dim], index: int, seed: int, empty: Dim | None = None) -> Sizes:
    """Opt, max and min; then all odd, all even, and random points. `empty` is 0 at the min."""
    if index == AT_MIN:
        return {dim: 0 if dim is empty else dim.min for dim in varying}
    if index < AT_MIN:
        return {dim: (dim.opt, dim.max)[index] for dim in varying}
    rng = random.Random(seed + index)
    sizes = {}
    for dim in varying:
        every = range(dim.min, dim.max + 1)
        fitting = [size for size in every if index > 4 or size % 2 == index % 2]
        # Size 1 hides most faults, and the min feed has it already.
        larger = [size for size in fitting if size > 1] if index <= 4 else fitting
        sizes[dim] = rng.choice(larger or fitting or every)
    return sizes


def make_tensor(
    tensor: TensorConfig, sizes: Sizes, kind: str, half: bool, rng: np.random.Generator
) -> Array:
    shape = tuple(resolve(tensor.shape, sizes))
    recipe = tensor.values or Values()
    values = np.asarray(recipe(Feed(rng, shape, tensor.dtype, kind, half, sizes))).reshape(shape)
    if half and np.dtype(tensor.dtype).kind == "f" and not isinstance(recipe, Constant):
        values = values.astype(np.float16)
    return values.astype(tensor.dtype)


class LazyFeeds(Sequence[Arrays]):
    """Feeds that are made when first read, since most candidates never run."""

    def __init__(self, count: int, make: Callable[[int], Arrays]) -> None:
        self._make = make
        self._made: list[Arrays | None] = [None] * count

    def __len__(self) -> int:
        return len(self._made)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[position] for position in chosen]
        if self._made[chosen] is None:
            self._made[chosen] = self._make(chosen)
        return self._made[chosen]
