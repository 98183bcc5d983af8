"""Workarounds in Paddle 3's `TensorRTConfig`, which knows ops only by their types."""

from __future__ import annotations

from collections.abc import Sequence

from ....core.case import Case
from ....core.pir import pir_ops
from ...base import Change
from .passes import passes_for

_CONV, _FUSED, _FUSING = "pd_op.conv2d", "pd_op.fused_conv2d_add_act", "conv2d_add_fuse_pass"


def workaround(model: Case, change: Change) -> list[str]:
    lines = [f"trt_config.disable_passes = {list(change.passes)!r}"] * bool(change.passes)
    fuses = _FUSING in passes_for(model) and _FUSING not in change.passes
    every = [_names(model, index, fuses) for index in range(len(model.ops))]
    for setting, ops in (("disable_ops", change.outside), ("ops_run_float", change.in_float)):
        if names := {name for index in ops for name in every[index]}:
            lines.append(f"trt_config.{setting} = {sorted(names)!r}{_others(every, names, ops)}")
    return lines


def _names(model: Case, index: int, fuses: bool) -> set[str]:
    """When the settings are read, a convolution with a bias may have another name."""
    op, wiring = model.ops[index], model.wiring
    names = {op.type} if op.signature else set(pir_ops(op.type))
    readers = (model.ops[i] for each in wiring.writes[index] for i in wiring.readers.get(each, ()))
    biased = any("pd_op.add" in pir_ops(reader.type) for reader in readers)
    return names | {_FUSED} if fuses and biased and _CONV in names else names


def _others(every: Sequence[set[str]], names: set[str], ops: Sequence[int]) -> str:
    more = sum(bool(names & own) for own in every) - len(set(ops))
    return f"  # also {more} more of the model's ops, as Paddle goes by type" * bool(more)
