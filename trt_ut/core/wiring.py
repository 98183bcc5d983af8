"""Which tensor each op reads, in a program that may write to a name again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .program import Array, OpConfig

GIVEN = -1  # the writer of an input or a weight
#: Output slots, each with the input whose memory it must share.
RUNNING_STATISTICS = {"MeanOut": "Mean", "VarianceOut": "Variance"}


class Tensor(NamedTuple):
    name: str
    writer: int  # the index of its op


class Traced(NamedTuple):
    """A tensor as the reference computed it."""

    arrays: Sequence[Array]  # by feed
    shape: tuple[int, ...]  # as Paddle infers it before a run, with -1 for what it cannot
    dtype: str  # likewise

    @property
    def fits(self) -> bool:
        """Whether the inferred shape is true."""
        return all(
            array.ndim == len(self.shape)
            and all(
                known in (-1, size) for known, size in zip(self.shape, array.shape, strict=True)
            )
            for array in self.arrays
        )


Trace = dict[Tensor, Traced]


class Wiring:
    def __init__(self, ops: Sequence[OpConfig], outputs: Iterable[str]) -> None:
        self.reads: list[dict[str, Tensor]] = []
        self.writes: list[list[Tensor]] = []
        self.readers: dict[Tensor, list[int]] = {}
        latest: dict[str, Tensor] = {}
        for index, op in enumerate(ops):
            reads = {name: latest.get(name, Tensor(name, GIVEN)) for name in op.input_names}
            for name in op.input_names:
                self.readers.setdefault(reads[name], []).append(index)
            self.reads.append(reads)
            self.writes.append([Tensor(name, index) for name in results_of(op)])
            latest |= {tensor.name: tensor for tensor in self.writes[-1]}
        self.latest = latest  # by name, what the ops leave behind
        self.fetched = [latest.get(name, Tensor(name, GIVEN)) for name in outputs]

    def needed_for(self, tensors: Iterable[Tensor], among: Iterable[int]) -> list[int]:
        """Those of the ops that the tensors are computed with."""
        writers, found = {tensor.writer for tensor in tensors}, []
        for index in sorted(among, reverse=True):
            if index in writers:
                found.append(index)
                writers.update(tensor.writer for tensor in self.reads[index].values())
        return found[::-1]

    def is_shared(self, tensor: Tensor) -> bool:
        """Whether it has a second use, which a rewrite of its reader must respect."""
        return len(set(self.readers.get(tensor, ()))) + (tensor in self.fetched) > 1

    def is_overwritten(self, tensor: Tensor) -> bool:
        return self.latest.get(tensor.name, tensor) != tensor


def results_of(op: OpConfig) -> list[str]:
    """Without the running statistics, which inference leaves as they are."""
    return [
        name
        for slot, names in op.outputs.items()
        if slot not in RUNNING_STATISTICS
        for name in names
    ]
