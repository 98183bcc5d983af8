"""Programs that almost fit a fusion pattern. A pass must leave them alone, or get them right.

The rules know no pattern. One may give a program that Paddle rejects, which is then dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from hypothesis import assume

from ..authoring.strategies import Draw
from ..authoring.values import constant
from ..core.dims import resolve
from ..core.features import AXIS_ATTRIBUTES
from ..core.program import OpConfig, ProgramConfig
from ..core.wiring import Traced, results_of


class _Proto(Protocol):
    @property
    def optional_inputs(self) -> list[str]: ...


Describe = Callable[[str], _Proto]
# To change these would describe the tensors wrongly, or ask for training.
_KEPT = ("dtype", "is_test", "use_", "trainable", "infer_flags", "force_cpu", "str_value", "groups")
_WORDS = (
    ("NCHW", "NHWC"), ("max", "avg"), ("EXPLICIT", "SAME", "VALID"),
    ("upscale_in_train", "downgrade_in_infer"),
)  # fmt: skip


def near_miss(program: ProgramConfig, draw: Draw, describe: Describe) -> ProgramConfig:
    """One time in six, the program itself."""
    rule = draw.choice(
        None, None, _feed_a_weight, _share_a_weight, _fetch_inside, _read_twice, _read_twice,
        _change_an_attribute, _change_an_attribute, _change_a_broadcast, _repeat, "tensor",
    )  # fmt: skip
    if rule is None:
        return program
    return rule(program, draw) if callable(rule) else _attribute_as_tensor(program, draw, describe)


def is_sound(traced: Traced) -> bool:
    return traced.fits and all(a.size and np.isfinite(a).all() for a in traced.arrays)


def _one_of(draw: Draw, options: Collection[Any]) -> Any:
    assume(options)
    return draw.choice(*options)


def _weights(program: ProgramConfig) -> list[str]:
    return [name for name, tensor in program.tensors.items() if tensor.weight]


def _inner(program: ProgramConfig) -> list[str]:
    read = {name for op in program.ops for name in op.input_names}
    written = (name for op in program.ops for name in results_of(op))
    return [name for name in written if name in read and name not in program.outputs]


def _with_op(program: ProgramConfig, index: int, op: OpConfig) -> ProgramConfig:
    return replace(program, ops=[*program.ops[:index], op, *program.ops[index + 1 :]])


def _second(names: Collection[str]) -> dict[str, str]:
    return {name: f"{name}_2" for name in names}


def _feed_a_weight(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    name = _one_of(draw, _weights(program))
    fed = replace(program.tensors[name], weight=False)
    return replace(program, tensors={**program.tensors, name: fed})


def _share_a_weight(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    """A second op reads it, outside the pattern."""
    return _read_again(program, _one_of(draw, _weights(program)))


def _read_twice(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    return _read_again(program, _one_of(draw, _inner(program)))


def _read_again(program: ProgramConfig, name: str) -> ProgramConfig:
    """A weight's second reader is like its first, on inputs of its own: no pass folds that away."""
    tensors = dict(program.tensors)
    if name in tensors:
        first = next(op for op in program.ops if name in op.input_names)
        own = [n for n in first.input_names if n in tensors and not tensors[n].weight]
        tensors |= {f"{n}_2": replace(tensors[n]) for n in own}
        again = first.renamed(_second([*own, *results_of(first)]))
    else:
        again = OpConfig("scale", {"X": [name]}, {"Out": [f"{name}_2"]}, {"scale": 2.0})
    return ProgramConfig([*program.ops, again], tensors, [*program.outputs, results_of(again)[0]])


def _fetch_inside(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    return replace(program, outputs=[*program.outputs, _one_of(draw, _inner(program))])


def _change_an_attribute(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    changes = [
        (index, name, others)
        for index, op in enumerate(program.ops)
        for name, value in op.attrs.items()
        if not any(part in name for part in _KEPT)
        if (others := _other_values(name, resolve(value, {})))
    ]
    index, name, others = _one_of(draw, changes)
    op = program.ops[index]
    return _with_op(program, index, replace(op, attrs={**op.attrs, name: draw.choice(*others)}))


def _other_values(name: str, value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, float):
        return [value / 2 if value else 0.5]
    if isinstance(value, str):
        return [word for words in _WORDS if value in words for word in words if word != value]
    if isinstance(value, int):
        return [axis for axis in (-1, 0, 1, 2, 3) if axis != value] * (name in AXIS_ATTRIBUTES)
    swapped = [[*value[:i], value[i + 1], value[i], *value[i + 2 :]] for i in range(len(value) - 1)]
    larger = [[item + 1 for item in value]] * (name in ("strides", "paddings", "shifts"))
    return [other for other in (*swapped, *larger) if other != value]


def _change_a_broadcast(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    """An operand of an elementwise op gains dims of 1 at either end, or is one number."""
    ops = [op for op in program.ops if op.type.startswith("elementwise_")]
    name = _one_of(draw, [n for op in ops for n in op.input_names if n in program.tensors])
    shape = program.tensors[name].shape
    other = draw.choice(
        (1, 1, *shape), (1, *shape), (*shape, 1), (1, *shape, 1, 1), (1,), shape[1:]
    )
    changed = replace(program.tensors[name], shape=other)
    return replace(program, tensors={**program.tensors, name: changed})


def _repeat(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    """A second copy, with the same weights: beside the first, branching off it, or after it."""
    start = draw.choice(0, 0, *range(len(program.ops)))
    copied = program.ops[start:]
    inputs = [name for name, tensor in program.tensors.items() if not tensor.weight]
    after, apart = draw.flag(3) and not start, draw.flag() and not start
    names = _second([name for op in copied for name in results_of(op)])
    tensors = dict(program.tensors)
    if after:
        names[inputs[0]] = program.outputs[0]
    elif apart:
        names |= _second(inputs[:1])
        tensors[names[inputs[0]]] = replace(tensors[inputs[0]])
    fetched = [*program.outputs, *(names[name] for name in program.outputs if name in names)]
    return ProgramConfig([*program.ops, *(op.renamed(names) for op in copied)], tensors, fetched)


def _attribute_as_tensor(program: ProgramConfig, draw: Draw, describe: Describe) -> ProgramConfig:
    """The tensor wins over the attribute, so a float's tensor holds another number."""
    forms = [
        (index, slot, value)
        for index, op in enumerate(program.ops)
        for name, value in op.attrs.items()
        for slot in describe(op.type).optional_inputs
        if slot.lower() in (name, f"{name}tensor") and not op.inputs.get(slot)
    ]
    index, slot, value = _one_of(draw, forms)
    op, weight = program.ops[index], draw.flag()
    if isinstance(value, float):
        tensor = constant(value + 1, "float32", weight=weight)
    else:
        tensor = constant(value, weight=weight)
    changed = _with_op(program, index, replace(op, inputs={**op.inputs, slot: ["given"]}))
    return replace(changed, tensors={**program.tensors, "given": tensor})
