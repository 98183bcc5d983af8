"""What the layout ops' known bugs share about inputs that are lists of tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import trt_ut as t

if TYPE_CHECKING:
    from trt_ut.core.case import Operand

SCALAR_ITEMS = (
    "Scalars in a list of tensors reach TensorRT's concatenation without being made rank 1."
)


def items(case: t.Case, slot: str) -> list[Operand]:
    return [case.input(slot, i) for i in range(len(case.op.inputs.get(slot, ())))]


def feeds_scalar_item(case: t.Case, slot: str) -> bool:
    """A scalar weight does not count: it enters the network with rank 1."""
    return case.dynamic and any(item.rank == 0 and not item.weight for item in items(case, slot))
