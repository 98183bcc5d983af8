"""The relations that are worth trying when a trigger is fitted."""

from __future__ import annotations

import itertools
import keyword
from collections.abc import Iterator

import numpy as np

from ..core.case import Case
from ..core.features import AXIS_ATTRIBUTES, Feature, Features, operands_of, ops_of
from ..core.relation import holding
from ..core.trigger import TRUE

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
    "{x}.values == 0",
    "abs({x}.values) % 1 == 0.5",
    "abs({x}.values) > 256",  # whose square overflows float16
    "abs({x}.values) > 16777216",  # float32 holds every integer up to this one
    "not isfinite({x}.values)",
)
_OF_TWO_INPUTS = (
    "{x}.rank < {y}.rank",
    "{x}.rank > {y}.rank",
    "{x}.dtype != {y}.dtype",
    "not same({x}.max_shape, {y}.max_shape)",
    "{x}.values % {y}.values != 0 and {x}.values * {y}.values < 0",
    # How their last dims broadcast: not as declared, not in some feed, or to a larger first input.
    "1 < {x}.declared[-{y}.rank:] != {y}.declared[-{x}.rank:] > 1",
    "1 < {x}.shape[-{y}.rank:] != {y}.shape[-{x}.rank:] > 1",
    "{x}.shape[-{y}.rank:] < {y}.shape[-{x}.rank:]",
    "{x}.shape[-{y}.rank:] > {y}.shape[-{x}.rank:]",
    "min({x}.size, {y}.size) > 1",
)
_OF_AN_AXIS_AND_TWO_INPUTS = "0 <= {a} < abs({x}.rank - {y}.rank)"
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
_OF_NUMBERS = (
    "{n} < 0",
    "{n} == 0",
    "{n} % 1 != 0",
    "len(distinct({n})) > 1",
    "len({n}) > {x}.rank",
    "len({n}) < {x}.rank",
)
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


def relations_for(case: Case) -> list[Feature]:
    """Among the attributes and inputs of the op under test; the simplest first."""
    return [Feature(text) for text in _texts(case)] if "" in ops_of(case) else []


def true_relations(case: Case) -> Features:
    return dict.fromkeys(holding(relations_for(case), case), TRUE)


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
    yield from (_OF_AN_AXIS_AND_TWO_INPUTS.format(x=x, y=y, a=a) for y in inputs[1:2] for a in axes)
    yield from (form.format(x=x, n=number) for number in numbers for form in _OF_NUMBERS)
    floats = [n for n in numbers if n in stated and _is_of_floats(case.attrs[n])]
    integers = [n for n in numbers if n not in floats]
    for number, dim in itertools.product(integers, dims):
        yield from (form.format(n=number, d=dim) for form in _OF_A_NUMBER_AND_A_DIM)
    for one, other in (*itertools.combinations(integers, 2), *itertools.combinations(floats, 2)):
        yield from (form.format(n=one, m=other) for form in _OF_TWO_NUMBERS)


def _is_of_floats(value: object) -> bool:
    """Such an attribute is no size or index, and to compare it with one would tell nothing."""
    return any(isinstance(each, float) for each in (value if isinstance(value, list) else [value]))
