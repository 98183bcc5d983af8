"""Faulty converters for native Paddle to play. They come from the op's proto, not its module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..backends.paddle.pir.program import signature_of
from ..backends.paddle.reference import OpProto
from ..core.case import Arrays, Case
from ..core.features import AXIS_ATTRIBUTES


@dataclass(frozen=True)
class Mutant:
    """`apply` gives the case as the faulty converter reads it, or None if that is the same."""

    key: str  # its name in a module's `no_effect`
    description: str
    apply: Callable[[Case], Case | None]


def mutants(proto: OpProto) -> Iterator[Mutant]:
    for name, default in proto.defaults.items():
        yield Mutant(name, f"ignores {name}", partial(_ignore_attribute, name, default))
        kind = proto.types[name]
        if name in AXIS_ATTRIBUTES and (kind is None or kind.element.startswith("int")):
            description = f"takes a negative {name} for 0"
            yield Mutant(f"negative {name}", description, partial(_clamp_axis, name))
    for slot in proto.optional_inputs:
        yield Mutant(slot, f"ignores the input {slot}", partial(_ignore_input, slot))
    yield Mutant("negative values", "clamps negative values", _clamp_values)
    yield Mutant("changing shapes", "keeps the first feed's shapes", _keep_first_shapes)


def pir_proto(cases: Iterable[Case]) -> OpProto:
    """PIR declares no defaults, and shows that an input is optional only where it is left out.

    An operand that stands for an attribute counts as one.
    """
    attributes, optional = dict[str, None](), dict[str, None]()
    for op in (case.op for case in cases):
        signature = signature_of(op)
        for name in op.attrs:
            if signature.attributes.get(name) not in ("dtype", "place"):
                attributes[name] = None
        for slot, _ in signature.operands:
            if slot not in op.inputs and slot not in op.attrs:
                optional[slot] = None
    return OpProto({**attributes}, {**attributes}, list(optional), [], [])


def _with_op(case: Case, **changes: Any) -> Case:
    ops = list(case.ops)
    ops[case.subject] = replace(case.op, **changes)
    return replace(case, ops=ops)


def _with_attribute(case: Case, name: str, value: Any) -> Case | None:
    same = value == case.attrs[name] or (
        isinstance(value, float) and np.float32(value) == np.float32(case.attrs[name])
    )
    return None if same else _with_op(case, attrs={**case.attrs, name: value})


def _ignore_attribute(name: str, default: Any, case: Case) -> Case | None:
    """An attribute without a default gets its type's zero."""
    if name not in case.attrs:
        return None
    value = case.attrs[name]
    if default is None:
        default = [type(item)() for item in value] if isinstance(value, list) else type(value)()
    return _with_attribute(case, name, default)


def _clamp_axis(name: str, case: Case) -> Case | None:
    if name not in case.attrs:
        return None
    return _with_attribute(case, name, np.maximum(case.attrs[name], 0).tolist())


def _ignore_input(slot: str, case: Case) -> Case | None:
    return _with_op(case, inputs={**case.op.inputs, slot: []}) if case.has(slot) else None


def _clamp_values(case: Case) -> Case | None:
    """Of the op's first input, which holds its data."""
    slot = next((slot for slot in case.op.inputs if case.has(slot)), None)
    if slot is None or not (case.input(slot).values < 0).any():
        return None
    name = case.input(slot).name

    def clamped(arrays: Arrays) -> Arrays:
        return {
            k: np.where(a < 0, a.dtype.type(0), a) if k == name else a for k, a in arrays.items()
        }

    return replace(case, weights=clamped(case.weights), feeds=[clamped(f) for f in case.feeds])


def _keep_first_shapes(case: Case) -> Case | None:
    first = case.feeds[0]
    if all(feed[name].shape == first[name].shape for feed in case.feeds for name in first):
        return None
    # Indices and shape tensors are kept with the shapes, or native Paddle would read out of bounds.
    data = next((case.input(slot).name for slot in case.op.inputs if case.has(slot)), None)
    feeds = [
        {
            name: np.resize(feed[name], array.shape)
            if name == data or array.dtype.kind != "i"
            else array
            for name, array in first.items()
        }
        for feed in case.feeds
    ]
    return replace(case, feeds=feeds)
