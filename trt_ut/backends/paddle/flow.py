"""Follows a model's control flow, and records what enters each block.

Native Paddle runs each stretch of plain ops. It has no way to show a block's values from outside,
or to stop a loop, so the branches, the loops and the tensor arrays are done here.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...core.blocks import IF, WHILE, Block, FlowOp, Followed, Visit
from ...core.case import Arrays, Case
from ...core.errors import UsageError
from ...core.graph import edge_of
from ...core.program import Array
from ...core.saved import SavedModel
from ...core.wiring import GIVEN, Tensor
from ...oracle.magnitude import Run
from .dialect import Dialect
from .limits import check_shapes
from .model import widen

MAX_TURNS = 10_000  # of all loops together, in one feed
_KEPT = 3  # of a block's runs in one feed: the first two, and the last
#: By name, an array, or a tuple of them for a tensor array. A branch not taken leaves None.
Values = dict[str, Any]


class Follower(contextlib.ExitStack):
    def __init__(self, model: SavedModel, dialect: Dialect) -> None:
        super().__init__()
        assert model.flow
        self._model, self._weights, self._dialect = model.flow, widen(model.weights), dialect
        self._fixed = set(model.fixed_weights)
        self._runs: dict[object, Run] = {}
        self._stretches: dict[Block, list[_Stretch | int]] = {}
        self._visits: dict[str, list[Visit]] = {}
        self._turns = 0

    def follow(self, feeds: Sequence[Arrays]) -> Followed:
        followed = Followed([], {})
        for feed in feeds:
            self._visits, self._turns = {}, 0
            followed.outputs.append(self._block(self._model, self._weights | widen(feed)))
            for name, visits in self._visits.items():
                followed.visits.setdefault(name, []).extend(visits)
        return followed

    def _block(self, block: Block, outside: Values) -> Values:
        values = {name: outside.get(name) for name in block.captured}
        seen: dict[Tensor, Any] = {Tensor(name, GIVEN): value for name, value in values.items()}
        if block not in self._stretches:
            self._stretches[block] = [*_steps(block)]
        for step in self._stretches[block]:
            if isinstance(step, int):
                values |= self._flow(block.ops[step], values)
                seen |= {each: values.get(each.name) for each in block.wiring.writes[step]}
            else:
                values |= self._plain(step, values)
        visit = {each: seen[each] for each in block.entering if each.name not in self._fixed}
        self._visits.setdefault(block.name, [])[_KEPT - 1 :] = [visit]
        return {name: values[source] for name, source in block.gives.items()}

    def _plain(self, stretch: _Stretch, values: Values) -> Arrays:
        given = {name: values[name] for name in stretch.inputs}
        for name in (name for name, value in given.items() if not isinstance(value, np.ndarray)):
            raise ValueError(f"{name!r} is read before it has a value")
        key = (stretch, *((array.dtype, array.ndim) for array in given.values()))
        if key not in self._runs:
            case = Case(stretch.ops, stretch.outputs, [given], graph=True)
            self._runs[key] = self.enter_context(self._dialect.running(case))
        results = self._runs[key](given)
        check_shapes({name: array.shape for name, array in results.items()})
        return results

    def _flow(self, op: Any, values: Values) -> Values:
        if op.kind == IF:
            taken = op.blocks[:1] if _is_true(values[op.cond]) else op.blocks[1:]
            return self._block(taken[0], values) if taken else {}
        if op.kind == WHILE:
            return self._loop(op, values | {name: values[old] for name, old in op.starts.items()})
        given = {slot: [values[name] for name in names] for slot, names in op.inputs.items()}
        arguments = op.attrs | {k: v if k == "choices" else v[0] for k, v in given.items()}
        results = _WITHOUT_BLOCKS[op.kind](**arguments)
        return {op.outputs[slot][0]: results[slot] for slot in results if slot in op.outputs}

    def _loop(self, op: FlowOp, values: Values) -> Values:
        while _is_true(values[op.cond]):
            self._turns += 1
            if self._turns > MAX_TURNS:
                raise UsageError(
                    f"{op.blocks[0].name} was still looping after {MAX_TURNS:,} turns, which is "
                    "the limit. Give inputs on which the loop ends sooner, with --input."
                )
            values |= self._block(op.blocks[0], values)
        return {name: values.get(name) for name in op.output_names}


class _Stretch:
    """Plain ops that follow each other in a block."""

    def __init__(self, block: Block, kept: Sequence[int]) -> None:
        self.ops = [block.ops[index] for index in kept]
        self.outputs = [each.name for each in edge_of(block.program, set(kept))]
        read = (each for index in kept for each in block.wiring.reads[index].values())
        self.inputs = list(dict.fromkeys(each.name for each in read if each.writer < kept[0]))


def _steps(block: Block) -> Iterator[_Stretch | int]:
    """The stretches, and between them the index of each other op."""
    for plain, group in itertools.groupby(range(len(block.ops)), set(block.plain).__contains__):
        if not plain:
            yield from group
        elif (stretch := _Stretch(block, [*group])).outputs:
            yield stretch


def _is_true(condition: Array) -> bool:
    return bool(condition.all())


def _number(value: Any) -> int:
    return int(np.asarray(value).item())


def _item(array: Sequence[Array], index: Any) -> Array:
    if not -len(array) <= (place := _number(index)) < len(array):
        raise ValueError(f"a tensor array of {len(array)} is read at {place}")
    return array[place]


def _written(array: Any, x: Array, i: Array, **_: Any) -> Values:
    array, place = array or (), _number(i)
    if not 0 <= place <= MAX_TURNS + len(array):
        raise ValueError(f"a tensor array of {len(array)} is written at {place}")
    return {"out": (*array[:place], *[None] * (place - len(array)), x, *array[place + 1 :])}


def _joined(x: Sequence[Array], axis: int, use_stack: bool, **_: Any) -> Values:
    if not x:
        raise ValueError("an empty tensor array is joined, as where a loop never ran")
    check_shapes({"the joined array": [sum(each.size for each in x)]})
    sizes = [each.shape[axis] if -each.ndim <= axis < each.ndim else 1 for each in x]
    joined = np.stack(x, axis) if use_stack else np.concatenate(x, axis)
    return {"out": joined, "out_index": np.array(sizes, np.int32)}


def _popped(array: Sequence[Array], index: int, **_: Any) -> Values:
    item, place = _item(array, index), index % len(array)
    return {"array_out": (*array[:place], *array[place + 1 :]), "out": item}


#: Each takes its op's inputs and attributes by name, and gives its outputs by slot.
_WITHOUT_BLOCKS: dict[str, Callable[..., Values]] = {
    "select_input": lambda choices, mask, **_: {"out": choices[_number(mask)]},
    "create_array": lambda **_: {"out": ()},
    "assign_array": lambda x, **_: {"out": x},
    "array_length": lambda x, **_: {"out": np.array([len(x or ())], np.int64)},
    "array_read": lambda array, i, **_: {"out": _item(array or (), i)},
    "array_write": _written,
    "array_pop": _popped,
    "array_to_tensor": _joined,
    "slice_array_dense": lambda input, starts, **_: {"out": _item(input or (), starts)},
    "slice_array": lambda input, starts, ends, **_: {"out": input[_number(starts) : _number(ends)]},
}
