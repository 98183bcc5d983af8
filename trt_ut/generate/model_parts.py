"""A model with control flow as cases: the plain ops of each block, on what entered it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from ..core.blocks import Block, FlowOp, Visit, Visits
from ..core.case import Arrays, Case
from ..core.graph import cut, edge_of
from ..core.program import OpConfig
from ..core.wiring import GIVEN, Tensor, Traced

_ADDED = 2  # ops before a block's own, which stand for its constant and its other inputs


@dataclass(frozen=True)
class Part:
    """A block that computes something of the model's inputs."""

    block: Block
    _whole: Case
    _outputs: Sequence[Tensor]

    @property
    def name(self) -> str:
        return self.block.name or "the ops around the control flow"

    @property
    def kept(self) -> list[int]:
        return self._whole.wiring.needed_for(self._outputs, _plain(self.block))

    def cases(self, visits: Visits, precision: str) -> list[Case]:
        """None if it never ran. Several if a loop changes a variable's rank or dtype."""
        alike: dict[object, list[Visit]] = {}
        for visit in visits.get(self.block.name, ()):
            alike.setdefault(tuple((a.dtype, a.ndim) for a in visit.values()), []).append(visit)
        return [self._case(each, precision) for each in alike.values()]

    def _case(self, visits: Sequence[Visit], precision: str) -> Case:
        whole, trace = self._whole, {}
        added = {each.name: each for writes in whole.wiring.writes[:_ADDED] for each in writes}
        for name, writer in visits[0]:
            tensor = added[name] if writer == GIVEN else Tensor(name, writer + _ADDED)
            dtype, shape = self.block.types[name]
            trace[tensor] = Traced([v[Tensor(name, writer)] for v in visits], tuple(shape), dtype)
        whole = replace(whole, feeds=[{} for _ in visits], precision=precision)
        return cut(whole, self.kept, self._outputs, trace)


def parts_of(block: Block, weights: Arrays, constants: Collection[str] = ()) -> Iterator[Part]:
    """The block, and those in it. `constants` are what it captures that no input decides."""
    captured = [name for name in block.captured if name not in weights]
    added = [
        OpConfig("", {}, {"all": [name for name in captured if name in constants]}),
        OpConfig("", {"all": [""]}, {"all": [name for name in captured if name not in constants]}),
    ]
    read = {each.name for each in (*block.wiring.readers, *block.wiring.fetched)}
    dtypes = {name: block.types[name][0] for name in read - set(weights) if name in block.types}
    whole = replace(
        block.program, ops=[*added, *block.ops], weights=weights, profile={}, output_dtypes=dtypes
    )
    constant = whole.constant_ops
    outputs = [each for each in edge_of(whole, _plain(block)) if each.writer not in constant]
    part = Part(block, whole, outputs)
    if any(whole.ops[index].type != "assign" for index in part.kept):  # else it only hands on
        yield part
    for op, reads in zip(whole.ops, whole.wiring.reads, strict=True):
        if isinstance(op, FlowOp):
            fixed = {name for name, each in reads.items() if each.writer in constant}
            for inner in op.blocks:
                yield from parts_of(inner, weights, fixed - {*op.output_names, *op.starts})


def _plain(block: Block) -> set[int]:
    return {index + _ADDED for index in block.plain}
