"""Value recipes. Each makes one tensor for one feed, from that feed's seed, sizes and kind."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.dims import Size
from ..core.program import Array, Feed, TensorConfig

# The kind of each feed, by the case's mix. The first three feeds are at opt, max and min.
MIXES = {
    "positive": ("positive",) * 8,
    "signed": ("signed", "signed", "signed", "negative") * 2,
    "hostile": (
        "signed", "ties", "signed", "saturating", "negative", "zeros", "tiny", "large", "ties",
        "saturating",
    ),
    "huge": ("wide", "offset", "outliers", "top", "outliers", "offset", "wide", "signed"),
    "non-finite": ("non-finite", "infinite", "non-finite", "nan") * 2,
    "infinite": ("infinite",) * 8,
}  # fmt: skip
# A large case has fewer feeds, of values near 1: a sum of thousands of them still fits half.
LARGE_MIXES = {
    "positive": ("positive",) * 4,
    "signed": ("signed", "negative", "signed", "signed"),
    "hostile": ("signed", "negative", "signed", "ties"),
    "huge": MIXES["huge"][:4],
}
_NON_FINITE = {
    "nan": [math.nan],
    "infinite": [math.inf, -math.inf],
    "non-finite": [math.nan, math.inf, -math.inf],
}


@dataclass(frozen=True)
class Values:
    """Numbers of the feed's kind, folded into the op's domain.

    The domain is `low` to `high`, less what lies nearer to zero than `gap`. Give bounds that
    float16 holds exactly. `large` bounds the large and huge kinds where those would overflow.
    NaN and infinities come only in a domain with an open end.
    """

    low: float = -math.inf
    high: float = math.inf
    gap: float = 0
    large: float | None = None

    def __call__(self, feed: Feed) -> Array:
        count, kind = math.prod(feed.shape), np.dtype(feed.dtype).kind
        if kind == "b" and feed.given is not None:
            return feed.given.ravel()
        if kind == "b":
            share = {"negative": 0.1, "large": 0.9, "zeros": 0.0, "saturating": 1.0}
            return feed.rng.random(count) < share.get(feed.kind, 0.5)
        low, high = self.low, self.high
        if kind == "f":
            values = _floats(feed, count, self.large)
        else:
            values = _integers(feed, count, self.large)
            limits = np.iinfo(feed.dtype)
            low, high = math.ceil(max(low, limits.min)), math.floor(min(high, limits.max))
        if feed.given is not None:
            values = np.clip(feed.given.ravel(), -(self.large or math.inf), self.large or math.inf)
        values = _fold(values, low, high)
        if self.gap:
            gap = self.gap if kind == "f" else math.ceil(self.gap)
            side = np.where((values < 0) | (high < gap), -1, 1)
            values = np.where(np.abs(values) < gap, values + side * gap, values)
        values = np.clip(values, low, high)
        if feed.kind in _NON_FINITE and math.isinf(high - low):
            fitting = [each for each in _NON_FINITE[feed.kind] if not (each < low or each > high)]
            # A third of the elements. Of one element, that is every second time.
            chosen = feed.rng.permutation(max(count, 2))[:count] < -(-count // 3)
            values = np.where(chosen, feed.rng.choice(fitting, count), values)
        return values


def _spread(rng: np.random.Generator, count: int) -> Array:
    """Distinct values in (0, 1), shuffled."""
    return np.asarray((rng.permutation(count) + rng.uniform(0.1, 0.9, count)) / max(count, 1))


def _floats(feed: Feed, count: int, large: float | None) -> Array:
    rng, unit = feed.rng, _spread(feed.rng, count)
    signed: Array = 4 * unit - 2
    if feed.kind == "ties":
        return np.asarray(rng.integers(-6, 7, count) / 2)
    if feed.kind == "zeros":
        return np.where(rng.random(count) < 0.5, 0.0, signed)
    if feed.kind == "saturating":
        return np.asarray(rng.choice((-1, 1), count) * 3 * (13 if feed.half else 27) ** unit)
    if feed.kind == "large":
        size = 60.0 if feed.half else 1e4
        return signed / 2 * min(size, large or size)
    if feed.kind == "tiny":
        return signed * (2.0**-8 if feed.half else 1e-6)
    if feed.kind in ("wide", "offset", "outliers", "top"):
        return np.clip(_huge(feed.kind, unit), -(large or math.inf), large or math.inf)
    return {"positive": 2 * unit, "negative": -2 * unit}.get(feed.kind, signed)


def _huge(kind: str, unit: Array) -> Array:
    """Half holds each value, and the difference of any two. Their squares and sums it does not."""
    signed: Array = 2 * unit - 1
    if kind == "outliers":  # as in a transformer, whose few large activations dwarf the others
        far = np.abs(signed) >= min(0.98, np.abs(signed).max(initial=0))
        return np.where(far, 3000 * signed, 2 * signed)
    centre, reach = {"wide": (0, 1000), "offset": (500, 250), "top": (0, 30_000)}[kind]
    return np.asarray(centre + reach * signed)


def _integers(feed: Feed, count: int, large: float | None) -> Array:
    rng = feed.rng
    reach = min(max(9, count), 99)
    signed = np.resize(rng.permutation(2 * reach + 1) - reach, count)
    if feed.kind in ("ties", "tiny"):
        return rng.integers(-2, 3, count)
    if feed.kind == "zeros":
        return np.where(rng.random(count) < 0.5, 0, signed)
    if feed.kind == "saturating":
        return signed * 11
    if feed.kind == "large":
        # A few lie past 2^24, where a detour through float32 shows; their sum still fits int32.
        size = int(large or 1 << 25)
        few = rng.random(count) < 8 / max(count, 1)
        return np.where(few, rng.integers(-size, size + 1, count), signed)
    return {"positive": abs(signed) + 1, "negative": -abs(signed) - 1}.get(feed.kind, signed)


def _fold(values: Array, low: float, high: float) -> Array:
    """Reflect values at the bounds, which keeps them distinct where clipping would not."""
    outside = (values < low) | (values > high)
    if not outside.any():
        return values
    if low == high:
        return np.full_like(values, low)
    if math.isinf(high) or math.isinf(low):
        return np.where(outside, 2 * (low if math.isinf(high) else high) - values, values)
    width = float(high) - float(low)
    if width > 1e15:  # an integer type's own limit is no bound to fold at
        return _fold(values, *((low, math.inf) if abs(low) < abs(high) else (-math.inf, high)))
    return np.where(outside, high - np.abs((values - float(low)) % (2 * width) - width), values)


@dataclass(frozen=True)
class Indices:
    """Indices that are valid for the feed's shapes.

    They lie below a size, or, for a tensor, the last dim holds one index into each of its leading
    dims. `negative` also counts from the end; `unique` has no repeats, given room enough.
    """

    into: TensorConfig | Size
    negative: bool = False
    unique: bool = False

    def limits(self, shape: Sequence[int]) -> Sequence[Size]:
        """The sizes that indices of this shape lie below."""
        return self.into.shape[: shape[-1]] if isinstance(self.into, TensorConfig) else [self.into]

    def __call__(self, feed: Feed) -> Array:
        limits = feed.size(self.limits(feed.shape))
        if feed.given is not None and not self.unique:
            return np.clip(feed.given, -np.array(limits) * self.negative, np.array(limits) - 1)
        rows = feed.shape[:-1] if isinstance(self.into, TensorConfig) else feed.shape
        count, total = math.prod(rows), math.prod(limits)
        if self.unique:
            flat = feed.rng.choice(total, count, replace=False)
        else:
            flat = feed.rng.integers(0, total, count)
            if feed.kind == "large":
                flat[:1] = total - 1
        indices = np.stack(np.unravel_index(flat, limits), -1)
        if self.negative:
            indices -= np.array(limits) * (feed.rng.random(indices.shape) < 0.5)
        return indices


@dataclass(frozen=True)
class Constant:
    """The given numbers. Dims among them follow the feed, which makes a host shape tensor."""

    values: Sequence[Any]

    def __call__(self, feed: Feed) -> Array:
        return np.array(feed.size(list(self.values)))


def constant(values: Any, dtype: str = "int32", *, weight: bool = False) -> TensorConfig:
    """A rank-1 tensor of the given numbers or dims, such as a shape, an axis or a scale."""
    items = tuple(values) if isinstance(values, list | tuple) else (values,)
    return TensorConfig((len(items),), dtype, Constant(items), weight, keep_dtype=True)
