"""A part of a case's program as a case of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from .case import Case, bounding_box
from .program import Array, OpConfig
from .wiring import GIVEN, Tensor, Trace


def edge_of(case: Case, kept: Collection[int]) -> list[Tensor]:
    """What these ops compute for the others, or for the outputs."""
    wiring, fetched = case.wiring, set(case.wiring.fetched)
    return [
        tensor
        for index in sorted(kept)
        for tensor in wiring.writes[index]
        if tensor in fetched or any(i not in kept for i in wiring.readers.get(tensor, ()))
    ]


def results_at(case: Case, index: int) -> list[Tensor]:
    return edge_of(case, {index})


def without_constants(case: Case, edge: Sequence[Tensor]) -> list[Tensor]:
    """A constant that only other ops read is not fetched, since then no pass could fold it."""
    return [t for t in edge if t.writer not in case.constant_ops or t in case.wiring.fetched]


def part_of(case: Case, kept: Collection[int], trace: Trace) -> tuple[Case | None, list[int]]:
    """These ops, but for those that only make constants for the others, and which are left."""
    outputs = without_constants(case, edge_of(case, set(kept)))
    needed = case.wiring.needed_for(outputs, kept)
    return cut(case, needed, outputs, trace) if needed else None, needed


def needed_from_others(case: Case, kept: Collection[int]) -> list[Tensor]:
    """What these ops read from the others."""
    reads = (tensor for index in sorted(kept) for tensor in case.wiring.reads[index].values())
    inside = {GIVEN, *kept}
    return [each for each in dict.fromkeys(reads) if each.writer not in inside]


def cut(case: Case, kept: Sequence[int], outputs: Sequence[Tensor], trace: Trace) -> Case:
    """Only these ops. What they read from the others is fed, or a weight if it is constant."""
    wiring, outside = case.wiring, needed_from_others(case, kept)
    read = dict.fromkeys(tensor for index in kept for tensor in wiring.reads[index].values())
    written = [tensor for index in kept for tensor in wiring.writes[index]]
    names = _names([*read, *written], set(outputs), set(outside))
    given = [tensor.name for tensor in read if tensor.writer == GIVEN]
    inputs = [name for name in case.feeds[0] if name in given]
    constant = case.constant_ops if inputs or len(outside) > 1 else set()
    fed = [each for each in outside if each.writer not in constant] or ([] if inputs else outside)
    values = {each: [_storable(a, each, case) for a in trace[each].arrays] for each in outside}
    spans = {name: case.ranges[name] for name in inputs}
    spans |= {names[each]: bounding_box(values[each]) for each in fed}
    static = not case.dynamic and all(each.min[1:] == each.max[1:] for each in spans.values())
    declared = {k: v for k, v in case.declared_shapes.items() if k in inputs}
    declared |= {names[each]: trace[each].shape for each in fed if trace[each].fits and not static}
    ops = [_renamed(case, index, names) for index in kept]
    return replace(
        case,
        ops=ops,
        subject=0,
        graph=len(ops) > 1,
        outputs=[names[tensor] for tensor in outputs],
        feeds=[
            {name: feed[name] for name in inputs} | {names[t]: values[t][number] for t in fed}
            for number, feed in enumerate(case.feeds)
        ],
        weights={name: case.weights[name] for name in given if name in case.weights}
        | {names[each]: values[each][0] for each in outside if names[each] not in spans},
        profile=None if static else spans,
        max_batch_size=None if fed else case.max_batch_size,
        declared_shapes=declared,
        device_inputs=tuple(name for name in case.device_inputs if name in inputs),
        lod={name: lod for name, lod in case.lod.items() if name in inputs},
        output_dtypes={
            names[each]: case.output_dtypes[each.name]
            for each in written
            if each.name in case.output_dtypes
        },
        expected_nodes=None,
        note="",
    )


def _names(
    tensors: Iterable[Tensor], outputs: Collection[Tensor], outside: Collection[Tensor]
) -> dict[Tensor, str]:
    """A name that is written again stays so, unless a tensor at an edge must be told apart."""
    ordered = sorted(set(tensors), key=lambda each: each.writer)
    later, names = Counter(each.name for each in ordered), {}
    repeated = {name for name, count in later.items() if count > 1}
    for each in ordered:
        later[each.name] -= 1
        apart = each.name in repeated if each in outside else later[each.name] and each in outputs
        names[each] = f"{each.name}.{each.writer}" if apart else each.name
    return names


def _renamed(case: Case, index: int, names: dict[Tensor, str]) -> OpConfig:
    """An op may read a name and write it again."""
    op, wiring = case.ops[index], case.wiring
    reading = op.renamed({name: names[tensor] for name, tensor in wiring.reads[index].items()})
    own = (*wiring.reads[index].values(), *wiring.writes[index])
    return replace(reading, outputs=op.renamed({t.name: names[t] for t in own}).outputs)


def _storable(array: Array, tensor: Tensor, case: Case) -> Array:
    """A trace is in single precision. In fp16, an input must be one that half holds exactly."""
    if case.output_dtypes.get(tensor.name) == "float16":
        return array.astype(np.float16)
    if case.precision == "fp32" or array.dtype.kind != "f":
        return array
    with np.errstate(over="ignore"):
        half = array.astype(np.float16)
    return np.where(np.isfinite(half), half, array).astype(array.dtype)
