"""Programs that almost fit a fusion pattern. A pass must leave them alone, or get them right.

The rules know no pattern. One may give a program that Paddle rejects, which is then dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from hypothesis import assume

from ..authoring.strategies import Draw
from ..authoring.values import constant
from ..core.dims import resolve
from ..core.features import AXIS_ATTRIBUTES
from ..core.program import OpConfig, ProgramConfig, TensorConfig
from ..core.wiring import GIVEN, Tensor, Trace, Wiring, results_of


class _Proto(Protocol):
    @property
    def optional_inputs(self) -> list[str]: ...


Describe = Callable[[str], _Proto]
# To change these would describe the tensors wrongly, or ask for training.
_KEPT = ("dtype", "is_test", "use_", "trainable", "infer_flags", "force_cpu", "str_value", "groups")
_OVERRULING = "given"  # how the name of a tensor that stands for an attribute starts
_WORDS = (
    ("NCHW", "NHWC"), ("max", "avg"), ("EXPLICIT", "SAME", "VALID"),
    ("upscale_in_train", "downgrade_in_infer"),
)  # fmt: skip


def near_miss(program: ProgramConfig, draw: Draw, describe: Describe) -> ProgramConfig:
    """One time in ten, the program itself."""
    as_tensor = partial(_attribute_as_tensor, describe=describe)
    rule = draw.choice(
        None, None, *[_feed_a_weight, _share_with_a_twin, _read_twice, _write_again] * 2,
        *[_change_an_attribute, _change_a_broadcast] * 2, *[as_tensor] * 3,
        _share_a_weight, _fetch_inside, _repeat,
    )  # fmt: skip
    return rule(program, draw) if rule else program


def is_sound(program: ProgramConfig, trace: Trace | None) -> bool:
    """Paddle infers shapes from an attribute, even where a tensor overrules it."""
    overruled = any(name.startswith(_OVERRULING) for name in program.tensors)
    return trace is not None and all(
        (each.fits or overruled) and all(a.size and np.isfinite(a).all() for a in each.arrays)
        for each in trace.values()
    )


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
    """Another kind of op reads it too, beside an input, so that no pass folds that op away."""
    name = _one_of(draw, _weights(program))
    reader = OpConfig("elementwise_sub", {"X": ["other"], "Y": [name]}, {"Out": ["less"]})
    return _beside(program, ProgramConfig([reader], _with_another(program, name), ["less"]), draw)


def _share_with_a_twin(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    """A copy of its reader, and of the ops that lead there, has every other tensor to itself."""
    name, wiring = _one_of(draw, _weights(program)), Wiring(program.ops, ())
    results = wiring.writes[wiring.readers[Tensor(name, GIVEN)][0]]
    ops = [program.ops[index] for index in wiring.needed_for(results, range(len(program.ops)))]
    names = _second([n for op in ops for n in (*op.input_names, *op.output_names) if n != name])
    tensors = {names[n]: tensor for n, tensor in program.tensors.items() if n in names}
    twin = ProgramConfig([op.renamed(names) for op in ops], tensors, [names[results[0].name]])
    return _beside(program, twin, draw)


def _beside(program: ProgramConfig, other: ProgramConfig, draw: Draw) -> ProgramConfig:
    """The other's ops come after the program's, or before them."""
    ops = [*other.ops, *program.ops] if draw.flag() else [*program.ops, *other.ops]
    tensors = {**program.tensors, **other.tensors}
    return ProgramConfig(ops, tensors, [*program.outputs, *other.outputs])


def _with_another(program: ProgramConfig, like: str) -> dict[str, TensorConfig]:
    return {**program.tensors, "other": replace(program.tensors[like], weight=False)}


def _read_twice(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    return _read_again(program, _one_of(draw, _inner(program)))


def _read_again(program: ProgramConfig, name: str) -> ProgramConfig:
    again = OpConfig("scale", {"X": [name]}, {"Out": [f"{name}_2"]}, {"scale": 2.0})
    return ProgramConfig([*program.ops, again], program.tensors, [*program.outputs, f"{name}_2"])


def _write_again(program: ProgramConfig, draw: Draw) -> ProgramConfig:
    """Right after its last reader. A weight keeps that value for the next feed."""
    name = _one_of(draw, [*program.tensors, *_inner(program)])
    ops, tensors = list(program.ops), program.tensors
    if name in tensors:
        writer = OpConfig("assign", {"X": ["other"]}, {"Out": [name]})
        tensors = _with_another(program, name)
    else:
        writer = OpConfig("scale", {"X": [name]}, {"Out": [name]}, {"scale": -1.0})
    last = max(index for index, op in enumerate(ops) if name in op.input_names)
    ops.insert(last + 1, writer)
    return _read_again(ProgramConfig(ops, tensors, program.outputs), name)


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
    """An operand of an elementwise op gains dims of 1 at either end, or is one number.

    One whose axis puts it at the last dims of the program's input stays lined up with those.
    """
    ops = [(i, op) for i, op in enumerate(program.ops) if op.type.startswith("elementwise_")]
    operands = [(i, op, n) for i, op in ops for n in op.input_names if n in program.tensors]
    index, op, name = _one_of(draw, operands)
    shape, first = program.tensors[name].shape, next(iter(program.tensors.values()))
    if (axis := op.attrs.get("axis", -1)) > 0 and axis + len(shape) == first.rank:
        program = _with_op(program, index, replace(op, attrs={**op.attrs, "axis": -1}))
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
    """The tensor wins over the attribute, which a pass reads, and disagrees with it."""
    forms = [
        (index, name, slot)
        for index, op in enumerate(program.ops)
        for name in op.attrs
        for slot in describe(op.type).optional_inputs
        if slot.lower() in (name, f"{name}tensor", f"{name}tensorlist") and not op.inputs.get(slot)
    ]
    index, name, slot = _one_of(draw, forms)
    op, weight = program.ops[index], draw.flag()
    own = resolve(op.attrs[name], {})
    pairs = [(own, other) for other in _other_values(name, own)]
    if isinstance(own, list):  # exporters write -1 for what only the tensor knows
        pairs += [([-1] * len(own), own)]
    stated, value = _one_of(draw, pairs)
    apart = slot.endswith("List") or (op.type, slot) == ("reshape2", "ShapeTensor")
    dtype = "float32" if isinstance(value, float) else "int32"
    tensors = {
        f"{_OVERRULING}{number}": constant(each, dtype, weight=weight)
        for number, each in enumerate(value if apart else [value])
    }
    op = replace(op, inputs={**op.inputs, slot: list(tensors)}, attrs={**op.attrs, name: stated})
    return replace(_with_op(program, index, op), tensors={**program.tensors, **tensors})
