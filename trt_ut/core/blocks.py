"""A model with control flow, in either dialect: its blocks, and the ops that join them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .case import Arrays, Case
from .program import Array, OpConfig, Place, TensorTypes
from .wiring import GIVEN, Tensor, Wiring

IF, WHILE = "if", "while"
#: PIR's names of the ops on tensor arrays that can be followed.
ON_ARRAYS = (
    *("create_array", "assign_array", "array_length", "array_read", "array_write", "array_pop"),
    *("array_to_tensor", "slice_array", "slice_array_dense"),
)
UNFOLLOWED = "is control flow of a kind that cannot be checked"


@dataclass(frozen=True)
class FlowOp(OpConfig):
    """Control flow, or an op on a tensor array. It is followed, and never judged.

    Its inputs include what its blocks read from outside, and its outputs what they give.
    """

    #: `IF`, `WHILE`, "select_input", or one of `ON_ARRAYS`, whose slots are then PIR's.
    kind: str = ""
    blocks: Sequence[Block] = ()
    #: Before a loop, these names take the values of those. `cond` is then read in each turn.
    starts: Mapping[str, str] = field(default_factory=dict)
    cond: str = ""


@dataclass(frozen=True, eq=False)
class Block:
    """It sees the names of the blocks around it, and changes them only by `gives`."""

    name: str  # as in `Place.block`
    ops: Sequence[OpConfig]
    #: As it ends, these names outside take the values of those inside.
    gives: Mapping[str, str]
    types: TensorTypes  # of the plain tensors that it sees, as they were saved

    @cached_property
    def program(self) -> Case:
        """Only for its wiring: it has no feeds, and need not be valid."""
        return Case(self.ops, [*self.gives.values()], [])

    @property
    def wiring(self) -> Wiring:
        return self.program.wiring

    @cached_property
    def plain(self) -> list[int]:
        """The ops that a case can hold."""
        return [index for index, op in enumerate(self.ops) if not isinstance(op, FlowOp)]

    @cached_property
    def captured(self) -> list[str]:
        """What it reads from outside."""
        read = (*self.wiring.readers, *self.wiring.fetched)
        return list(dict.fromkeys(each.name for each in read if each.writer == GIVEN))

    @cached_property
    def entering(self) -> list[Tensor]:
        """What its plain ops read, and do not compute."""
        plain, reads = set(self.plain), self.wiring.reads
        read = dict.fromkeys(each for index in self.plain for each in reads[index].values())
        return [each for each in read if each.writer not in plain]


#: The values of a block's `entering` in one of its runs, but for the model's weights.
Visit = dict[Tensor, Array]
#: By block. One that never ran has none.
Visits = dict[str, list[Visit]]


class Followed(NamedTuple):
    outputs: list[Arrays]  # the model's, by feed
    visits: Visits


def control_op(
    type_: str,
    kind: str,
    place: Place,
    cond: str,
    blocks: Sequence[Block],
    starts: Mapping[str, str],
) -> FlowOp:
    """It reads what it may leave as it is: the names that a block gives."""
    given = [name for block in blocks for name in block.gives]
    inside = [cond, *given, *(name for block in blocks for name in block.captured)]
    read = [*starts.values(), *(name for name in inside if name not in starts)]
    inputs, outputs = ({"all": list(dict.fromkeys(names))} for names in (read, given))
    return FlowOp(type_, inputs, outputs, {}, None, place, kind, blocks, starts, cond)


def every_op(ops: Sequence[OpConfig]) -> Iterator[OpConfig]:
    """With those in their blocks."""
    for op in ops:
        yield op
        for block in op.blocks if isinstance(op, FlowOp) else ():
            yield from every_op(block.ops)


def has_flow(ops: Sequence[OpConfig]) -> bool:
    return any(isinstance(op, FlowOp) for op in ops)


def outermost(ops: Sequence[OpConfig], outputs: Sequence[str], types: TensorTypes) -> Block | None:
    """None for a model without control flow."""
    if not has_flow(ops):
        return None
    return Block("", needed(ops, outputs), {name: name for name in outputs}, types)


def needed(ops: Sequence[OpConfig], outputs: Sequence[str]) -> list[OpConfig]:
    wiring = Wiring(ops, outputs)
    return [ops[index] for index in wiring.needed_for(wiring.fetched, range(len(ops)))]
