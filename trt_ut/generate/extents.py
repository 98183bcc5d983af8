"""Empty and large cases. Each is a pool's small case, drawn again with another first choice."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..authoring.strategies import Draw
from ..authoring.values import Constant, Indices
from ..core.dims import Dim, Size, resolve, symbols
from ..core.program import ProgramConfig
from .assemble import free_symbols

# A failure's neighbours differ from it by one of a choice's first 16 options, and must be small.
_FIRST_CHOICE = (*["small"] * 16, "empty", "large")


class Seat(NamedTuple):
    extent: str
    precision: str  # the one that it prefers


#: By rank. A time budget's first round ends at rank 2, and each later one gets a large case.
SEATS: Mapping[int, Seat] = {
    3: Seat("large", "fp32"),
    9: Seat("large", "fp16"),
    15: Seat("large", "fp32"),
    20: Seat("empty", "fp32"),
}


def draw_extent(draw: Draw) -> str:
    return draw.choice(*_FIRST_CHOICE)


def choice_for(extent: str) -> int:
    """What a tape starts with for `draw_extent` to give this."""
    return _FIRST_CHOICE.index(extent)


def emptiable(program: ProgramConfig, kept: Iterable[Size]) -> list[Dim]:
    """The free symbols that make each size they are in 0, and that no values depend on."""
    tensors = program.tensors.values()
    needed = set(symbols(list(kept)))
    for tensor in tensors:
        if isinstance(tensor.values, Constant):
            needed.update(symbols(tensor.values.values))
        elif isinstance(tensor.values, Indices):
            needed.update(symbols(tensor.values.limits(resolve(tensor.shape, {}))))
    sizes = [size for tensor in tensors for size in tensor.shape]
    return [
        dim
        for dim in free_symbols(program)
        if dim not in needed
        and all(resolve(size, {dim: 0}) == 0 for size in sizes if dim in symbols(size))
    ]
