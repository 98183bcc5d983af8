"""The sizes that models have, and the ranks of the tensors that hold sizes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import trt_ut as t

Size = int | t.Dim

# The batch, the channels and the spatial sizes, by rank.
_FEATURE_MAPS: dict[int, list[tuple[int, ...]]] = {
    2: [(256, 96), (64, 768), (512, 64)],
    3: [(2, 64, 1000), (1, 96, 3136), (2, 768, 128)],
    4: [(1, 3, 224, 224), (1, 64, 56, 56), (2, 96, 28, 28), (2, 768, 14, 14)],
    5: [(1, 3, 8, 112, 112), (1, 64, 4, 28, 28), (2, 96, 4, 14, 14)],
}
# A number of rows, and their length. All of such a tensor together still sums to less than 65504.
_ROWS = ((4, 4096), (8, 2500), (24, 1000))


def feature_map(draw: t.Draw, batch: Size, channels: Size, *sizes: Size) -> list[Any]:
    return draw.enlarge([batch, channels, *sizes], *_FEATURE_MAPS[2 + len(sizes)])


def with_long_axis(
    draw: t.Draw, x: t.TensorConfig, axis: int, rows: Sequence[tuple[int, int]] = _ROWS
) -> t.TensorConfig:
    """In a large case, the axis has a row's length and the first other one counts the rows."""
    count, length = draw.enlarge([t.Dim(1, 1, 1)] * 2, *rows)
    if not draw.large or x.rank < 2:
        return x
    shape = [count, 2, 1, 1][: x.rank - 1]
    shape.insert(axis % x.rank, length)
    return replace(x, shape=tuple(shape))


def any_rank(draw: t.Draw, tensor: t.TensorConfig) -> t.TensorConfig:
    """A vector of sizes, counts or axes, at times as a matrix of one row or as a scalar.

    Most kernels read the elements of such an input, whatever its rank.
    """
    rank = draw.choice(*[1] * 8, *[0] * 7, 2)
    if rank == 0 and tensor.shape == (1,):
        return replace(tensor, shape=())
    return replace(tensor, shape=(1, *tensor.shape)) if rank == 2 else tensor


def item_shape(draw: t.Draw, scalar_one_in: int) -> tuple[int, ...]:
    """For each tensor of a list that holds one number a tensor."""
    scalar, matrix = draw.flag(scalar_one_in), draw.flag(20)
    return () if scalar else (1, 1) if matrix else (1,)
