"""The passes that Paddle's conversion runs before the converters. Scripts copy this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....core.case import Case
from ...base import BlockedError
from ..model import core, paddle
from .translation import Translation

PASSES = ("constant_folding_pass", "conv2d_add_fuse_pass")


def passes_for(case: Case) -> list[str]:
    """None if they would leave nothing to test."""
    if case.usage == "unfolded" or case.has_constant_result:
        return []
    return [name for name in PASSES if case.passes is None or name in case.passes]


def run_passes(translation: Translation, names: Sequence[str]) -> None:
    manager, block = paddle.pir.PassManager(opt_level=4), translation.program.global_block()
    for name in names:
        manager.add_pass(name, {"__place__": _cpu(), "__param_scope__": translation.scope})
    try:
        manager.run(translation.program)
    except Exception as error:
        raise BlockedError(f"its constants cannot be folded on the CPU: {error}") from None
    for op in block.ops:  # the values of those that were folded are gone
        if op.name() == "builtin.parameter" and op.result(0).use_empty():
            block.remove_op(op)


def _cpu() -> Any:
    """A pass takes a place only of the GPU's class, which a CPU build cannot make."""
    (place := core.Place()).set_place(paddle.CPUPlace())
    place.__class__ = paddle.CUDAPlace
    return place
