"""The relations that are worth trying when a trigger is fitted."""

from __future__ import annotations

import itertools
import keyword
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from ..core.case import Case
from ..core.features import AXIS_ATTRIBUTES, Feature, Features, operands_of, ops_of
from ..core.trigger import TRUE, value_of

_OF_AN_INPUT = (
    "sum({x}.declared == -1) > 0",
    "sum({x}.declared == -1) > 1",
    "{x}.declared[0] == -1",
    "{x}.declared[1] == -1",
    "{x}.declared[-1] == -1",
    "{x}.max_shape[0] > 1",
    "{x}.max_shape[-1] > 1",
    "sum({x}.max_shape > 1) > 1",
    "any({x}[:].weight)",
    "{x}.values < 0",
    "abs({x}.values) > 16777216",  # float32 holds every integer up to this one
    "not isfinite({x}.values)",
)
_OF_TWO_INPUTS = (
    "{x}.rank < {y}.rank",
    "{x}.rank > {y}.rank",
    "{x}.dtype != {y}.dtype",
    "not same({x}.max_shape, {y}.max_shape)",
    "{x}.values % {y}.values != 0 and {x}.values * {y}.values < 0",
)
_OF_AXES = (
    "{x}.declared[{a}] == -1",
    "{x}.max_shape[{a}] > 1",
    "{x}.min_shape[{a}] == 1",
    "{a} % {x}.rank == 0",
    "{a} % {x}.rank < {x}.rank - 1",
    "{a} % {x}.rank < {x}.rank - 4",
    "len(distinct({a} % {x}.rank)) < len({a})",
    "len({a}) == {x}.rank",
)
_OF_NUMBERS = ("{n} < 0", "{n} == 0", "{n} % 1 != 0", "len({n}) > {x}.rank", "len({n}) < {x}.rank")
_OF_A_NUMBER_AND_A_DIM = (
    "abs({n}) > {d}",
    "abs({n}) >= {d}",
    "abs({n}) > {d} and {n} % {d} != 0",
    "{n} > {d}",
    "{n} < -{d}",
    "{n} % {d} != 0",
    "{d} % {n} != 0",
)
_ALONG, _ALONG_OR_FLAT = "{x}.shape[{a}]", "({x}.shape[{a}] if len({a}) else {x}.size)"
_OF_TWO_NUMBERS = ("{n} > {m}", "{n} < {m}", "{n} != {m}")
_MAX_INPUTS, _MAX_NUMBERS = 3, 6
_known: WeakKeyDictionary[Case, dict[Feature, bool]] = WeakKeyDictionary()


def relations_for(case: Case) -> list[Feature]:
    """Among the attributes and inputs of the op under test; the simplest first."""
    return [Feature(text) for text in _texts(case)] if "" in ops_of(case) else []


def is_true(relation: Feature, case: Case) -> bool:
    known = _known.setdefault(case, {})
    if relation not in known:
        known[relation] = value_of(case, relation) == TRUE
    return known[relation]


def true_relations(case: Case) -> Features:
    return {each: TRUE for each in relations_for(case) if is_true(each, case)}


def _texts(case: Case) -> Iterator[str]:
    tensors = {slot: each[0] for slot, each in operands_of(case, case.subject).items()}
    inputs = [slot for slot in tensors if slot.isidentifier()]
    if not inputs:
        return
    x = inputs[0]
    stated = [
        name
        for name, value in case.attrs.items()
        if name.isidentifier() and not keyword.iskeyword(name)  # mish has `lambda`
        if np.asarray(value).dtype.kind in "if" and "dtype" not in name
    ]
    given = [s for s in inputs[1:] if tensors[s].dtype.startswith("int") and tensors[s].rank < 2]
    axes = [name for name in stated if name in AXIS_ATTRIBUTES]
    numbers = [*(n for n in stated if n not in axes), *(f"{s}[:].values" for s in given)]
    numbers = numbers[:_MAX_NUMBERS]
    along = (_ALONG if case.attrs[axis] != [] else _ALONG_OR_FLAT for axis in axes)
    dims = [form.format(x=x, a=axis) for form, axis in zip(along, axes, strict=True)]
    dims = dims or [f"{x}.shape[2:]", f"{x}.size"]
    data = [slot for slot in inputs if slot not in given][:_MAX_INPUTS]
    yield from (form.format(x=x, a=axis) for axis in axes for form in _OF_AXES)
    yield from (form.format(x=slot) for slot in data for form in _OF_AN_INPUT)
    yield from (form.format(x=x, y=slot) for slot in inputs[1:2] for form in _OF_TWO_INPUTS)
    yield from (form.format(x=x, n=number) for number in numbers for form in _OF_NUMBERS)
    for number, dim in itertools.product(numbers, dims):
        yield from (form.format(n=number, d=dim) for form in _OF_A_NUMBER_AND_A_DIM)
    for one, other in itertools.combinations(numbers, 2):
        yield from (form.format(n=one, m=other) for form in _OF_TWO_NUMBERS)
