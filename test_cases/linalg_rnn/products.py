"""What the matrix products share."""

from collections.abc import Sequence

import trt_ut as t

Size = int | t.Dim
Shape = Sequence[Size]

# Small enough for sums of products to fit half and int32.
FACTORS = t.Values(large=16)
# Rows, inner size and columns, as in a transformer's projections and attention.
LARGE_PRODUCTS = ((128, 768, 768), (384, 64, 384), (196, 96, 384))


def side(draw: t.Draw) -> t.Dim:
    """A side of a matrix. Multiples of 8 and 16 reach TensorRT's tensor-core kernels."""
    size = draw.choice(2, 3, 4, 5, 1, 8, 16)
    return t.Dim(1, size, size + 3)


def sides(draw: t.Draw, batch: Sequence[t.Dim]) -> list[t.Dim]:
    """The batch dims, and then the rows, the inner size and the columns of a product."""
    options = [(*(2, 1, 1)[: len(batch)], *product) for product in LARGE_PRODUCTS]
    return draw.enlarge([*batch, side(draw), side(draw), side(draw)], *options)


def matrix(batch: Shape, rows: Size, columns: Size, transposed: bool) -> Shape:
    return (*batch, columns, rows) if transposed else (*batch, rows, columns)


def factors(draw: t.Draw, x: Shape, y: Shape, dtype: str) -> tuple[t.TensorConfig, t.TensorConfig]:
    """Two operands, of which at most one is a weight."""
    weight = draw.choice("", "", "", "y", "y", "y", "x")
    return (
        t.TensorConfig(tuple(x), dtype, FACTORS, weight=weight == "x"),
        t.TensorConfig(tuple(y), dtype, FACTORS, weight=weight == "y"),
    )


def broadcast(draw: t.Draw, batch: Sequence[t.Dim], ones: bool = True) -> Shape:
    """Batch dims that broadcast to the given ones: fewer, and with `ones`, some of size 1."""
    kept = batch[draw.choice(0, 0, *range(len(batch) + 1)) :]
    options: list[list[Size]] = [[dim, dim, dim, 1, dim.or_one()] for dim in kept]
    return [draw.choice(*sizes) for sizes in options] if ones else kept


def batch_dims(draw: t.Draw, most: int = 3) -> list[t.Dim]:
    return [draw(t.dims(1, 3)) for _ in range(min(most, draw.choice(0, 0, 1, 1, 2, 3)))]


def invertible(feed: t.Feed) -> object:
    """Well-conditioned matrices. Each is diagonally dominant but for the order of its rows."""
    size = feed.shape[-1]
    matrices = t.Values(-1, 1)(feed).reshape(feed.shape)
    for row in range(size):
        matrices[..., row, row] += (size + 1) * feed.rng.choice((-1, 1), feed.shape[:-2])
    return matrices[..., feed.rng.permutation(size), :]
