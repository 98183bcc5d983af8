"""Attributes and slots that Paddle would silently ignore."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator

from ..backends.paddle.reference import OpProto
from ..core.case import Case
from ..core.errors import UsageError
from ..core.program import OpConfig
from ..core.spelling import unknown_names
from .target import Target

Describe = Callable[[str], OpProto]


def check_names(target: Target, cases: Iterable[Case], describe: Describe) -> None:
    """Raise `UsageError` for an attribute or a slot that a target draws and its op lacks."""
    ops = (op for case in cases for op in case.ops)
    distinct = {(op.type, *op.attrs, *op.inputs, *op.outputs): op for op in ops}
    for problem in _unknown(distinct.values(), describe):
        raise UsageError(f"{target.op}: {target.path}: {problem}")


def ignored_names(case: Case, describe: Describe) -> list[str]:
    """Of a case that somebody wrote: its file's keys, and its ops' attributes and slots."""
    return list(dict.fromkeys([*case.warnings, *_unknown(case.ops, describe)]))


def _unknown(ops: Iterable[OpConfig], describe: Describe) -> Iterator[str]:
    for op in ops:
        with contextlib.suppress(UsageError):  # no such legacy op, or a PIR op with its signature
            proto = describe(op.type)
            attributes = [*proto.types, *proto.other_attributes]
            yield from unknown_names(f"{op.type} has no attribute", op.attrs, attributes)
            slots = [slot for slot, names in (*op.inputs.items(), *op.outputs.items()) if names]
            yield from unknown_names(f"{op.type} has no input or output", slots, proto.slots)
