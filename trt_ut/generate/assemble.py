"""From a symbolic program to a case: precision, mode, varying dims, placement, outputs, feeds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from hypothesis import assume

from ..authoring.strategies import Draw
from ..authoring.values import LARGE_MIXES, MIXES, Constant, Indices
from ..core.case import Arrays, Case, ShapeRange, Tolerance
from ..core.dims import Dim, resolve, symbols
from ..core.program import ProgramConfig, Spell, TensorConfig
from .feeds import AT_MIN, LazyFeeds, feed_sizes, make_tensor, stable_seed

_PRECISION_WEIGHTS = {"fp32": 6, "fp16": 2, "int8": 1}


@dataclass(frozen=True)
class Settings:
    """What the base class draws around a program."""

    precision: str
    half_io: bool
    static: bool
    vary: str  # "none", "one", "several" or "all"
    pick: int  # which dims, for "one" and "several"
    mix: str
    device: bool
    fetch: int  # 0 for every output, else which one
    large: bool = False
    empty: Dim | None = None  # a free symbol that is 0 in one feed
    usage: str = "plain"


def draw_settings(draw: Draw, precisions: Sequence[str]) -> Settings:
    """Always as many draws, so that a change of one leaves the program's draws in place."""
    return Settings(
        precision=draw.choice(*(p for p in precisions for _ in range(_PRECISION_WEIGHTS[p]))),
        half_io=draw.flag(),
        static=draw.flag(4),
        vary=draw.choice("none", "one", "one", "several", "several", "all", "all"),
        pick=draw.integer(0, 839),
        mix=draw.choice("positive", "signed", *["hostile"] * 8),
        device=draw.flag(6),
        fetch=draw.choice(0, 0, 1, 1, 2, 3),
    )


def assemble(
    program: ProgramConfig,
    spell: Spell,
    settings: Settings,
    seed: int,
    tolerance: Tolerance | None = None,
) -> Case:
    if settings.fetch:
        program = _fetching(program, settings.fetch)
    half = settings.precision != "fp32"
    tensors = dict(program.tensors)
    if settings.precision == "fp16" and settings.half_io:
        for name, tensor in tensors.items():
            if tensor.dtype == "float32" and not tensor.keep_dtype:
                tensors[name] = replace(tensor, dtype="float16")
    inputs = {name: tensor for name, tensor in tensors.items() if not tensor.weight}
    varying, empty = _varying(program, inputs, settings), settings.empty
    varying += [empty] if empty and empty not in varying else []
    spans = {name: _range(tensor, varying, empty) for name, tensor in tensors.items()}
    spelt = spell(program, {n: (t.dtype, spans[n].shape) for n, t in tensors.items()}, {})
    assume(spelt)
    assert spelt
    tensors = {name: tensors[name] for name in spelt.tensors}
    inputs = {name: tensor for name, tensor in inputs.items() if name in tensors}
    ops, profile = list(spelt.ops), {name: spans[name] for name in inputs}
    seed = stable_seed(seed, ops, profile, settings.precision)
    kinds = (LARGE_MIXES if settings.large else MIXES)[settings.mix]

    def make(group: Mapping[str, TensorConfig], index: int, kind: str, stream: int) -> Arrays:
        sizes, rng = feed_sizes(varying, index, seed, empty), np.random.default_rng((seed, stream))
        return {name: make_tensor(t, sizes, kind, half, rng) for name, t in group.items()}

    weights = {name: tensor for name, tensor in tensors.items() if tensor.weight}
    weight_kind = "ties" if settings.mix == "hostile" and seed % 4 == 0 else kinds[0]
    weight_kind = "signed" if settings.mix == "huge" else weight_kind  # only activations are
    batches = [span.max[0] for span in profile.values() if span.max]
    return Case(
        ops=ops,
        outputs=list(spelt.outputs),
        feeds=LazyFeeds(len(kinds), lambda index: make(inputs, index, kinds[index], index + 1)),
        # At the smallest sizes, so that indices in them fit every feed.
        weights=make(weights, AT_MIN, weight_kind, 0) if weights else {},
        precision=settings.precision,
        profile=None if settings.static else profile,
        subject=spelt.subject,
        max_batch_size=max(batches, default=1) if settings.static else None,
        device_inputs=tuple(
            name
            for name, tensor in inputs.items()
            if settings.device and not isinstance(tensor.values, Constant)
        ),
        tolerance=tolerance,
        lod={name: [list(tensor.lod)] for name, tensor in inputs.items() if tensor.lod},
        value_mix=settings.mix,
        usage=settings.usage,
    )


def _fetching(program: ProgramConfig, number: int) -> ProgramConfig:
    """Keep one output, and drop the last ops if it does not need them, as saving a model does.

    Paddle-TRT fails on an engine without outputs, which no saved model gives it.
    """
    if program.call:
        return replace(program, call=replace(program.call, fetch=number))
    ops, output = list(program.ops), program.outputs[(number - 1) % len(program.outputs)]
    while len(ops) - 1 > program.subject and output not in ops[-1].output_names:
        ops.pop()
    if len(ops) == len(program.ops):
        return replace(program, outputs=[output])
    read = {name for op in ops for name in op.input_names}
    tensors = {name: t for name, t in program.tensors.items() if name in read or name == output}
    return ProgramConfig(ops, tensors, [output], program.subject)


def _own_symbols(tensor: TensorConfig) -> list[Dim]:
    values = tensor.values.values if isinstance(tensor.values, Constant) else ()
    return list(symbols([tensor.shape, values]))


def free_symbols(program: ProgramConfig) -> list[Dim]:
    """Those that may change between feeds. One that a weight or an attribute uses cannot."""
    fixed = {dim for t in program.tensors.values() if t.weight for dim in _own_symbols(t)}
    for tensor in program.tensors.values():
        if tensor.weight and isinstance(tensor.values, Indices):
            fixed.update(symbols(tensor.values.limits(resolve(tensor.shape, {}))))
    fixed.update(symbols([list(op.attrs.values()) for op in program.ops]))
    fixed.update(symbols(program.call.values if program.call else []))
    used = dict.fromkeys(dim for t in program.tensors.values() for dim in _own_symbols(t))
    return [dim for dim in used if dim not in fixed and dim.min < dim.max]


def _varying(
    program: ProgramConfig, inputs: Mapping[str, TensorConfig], settings: Settings
) -> list[Dim]:
    """The symbols that do change."""
    free = free_symbols(program)
    if not free or settings.vary == "none":
        return []
    if settings.static:
        # Only the batch: one symbol that is the first dim of every input, and nothing else.
        uses = [dim for tensor in inputs.values() for dim in _own_symbols(tensor)]
        is_batch = all(t.shape and t.shape[0] is free[0] for t in inputs.values())
        return free[:1] if is_batch and uses.count(free[0]) == len(inputs) else []
    one = free[settings.pick % len(free)]
    if settings.vary == "several":
        bits = stable_seed(settings.pick)
        return [dim for index, dim in enumerate(free) if dim is one or bits >> index & 1]
    return free if settings.vary == "all" else [one]


def _range(tensor: TensorConfig, varying: Sequence[Dim], empty: Dim | None) -> ShapeRange:
    opt, high, low = (feed_sizes(varying, index, 0, empty) for index in range(3))
    ends = [tuple(resolve(tensor.shape, sizes)) for sizes in (low, opt, high)]
    if isinstance(tensor.values, Constant) and tensor.dtype in ("int32", "int64"):
        values = [tuple(resolve(list(tensor.values.values), sizes)) for sizes in (low, opt, high)]
        if all(-(1 << 31) <= value < 1 << 31 for end in values for value in end):
            ends += values
    return ShapeRange(*ends)
