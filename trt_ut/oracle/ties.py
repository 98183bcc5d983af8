"""Ops with several right answers. An equally right answer is replaced by the expected one."""

from __future__ import annotations

import numpy as np

from ..core.case import Arrays, Case
from ..core.pir import as_legacy
from ..core.program import Array, OpConfig

INDEX_SLOTS = {
    "arg_max": "Out",
    "arg_min": "Out",
    "argsort": "Indices",
    "top_k": "Indices",
    "top_k_v2": "Indices",
}


def settle_ties(case: Case, feed: Arrays, expected: Arrays, actual: Arrays) -> Arrays:
    op = as_legacy(case.op)
    if op.type not in INDEX_SLOTS or case.is_chain:  # there, the carried allowance sees to ties
        return actual
    x = {**case.weights, **feed}.get(op.inputs["X"][0])
    if x is None or x.ndim == 0:
        return actual
    axis = op.attrs.get("axis", -1)
    if op.attrs.get("flatten"):
        x, axis = x.ravel(), 0
    ordered = op.attrs.get("sorted", True)
    indices = set(op.outputs.get(INDEX_SLOTS[op.type], ()))
    for later in case.ops[case.subject + 1 :]:
        if later.type == "cast" and indices.intersection(later.input_names):
            indices.update(later.output_names)
    settled = dict(actual)
    for name, wanted in expected.items():
        got = actual.get(name)
        if got is None or got.shape != wanted.shape or not got.size:
            continue
        if name in indices:
            same = _pick_same_values(x, axis, wanted, got, ordered)
        else:
            same = not ordered and np.array_equal(np.sort(got, axis), np.sort(wanted, axis))
        if same:
            settled[name] = wanted.astype(got.dtype)
    return settled


def _pick_same_values(x: Array, axis: int, wanted: Array, got: Array, ordered: bool) -> bool:
    shape = list(x.shape)
    shape[axis] = -1
    wanted, got = (indices.reshape(shape).astype(np.int64) for indices in (wanted, got))
    if got.min(initial=0) < 0 or got.max(initial=0) >= x.shape[axis]:
        return False
    if (np.diff(np.sort(got, axis), axis=axis) == 0).any():
        return False
    picks = [np.take_along_axis(x, indices, axis) for indices in (wanted, got)]
    if not ordered:
        picks = [np.sort(values, axis) for values in picks]
    return bool(np.array_equal(picks[0], picks[1]))


def other_picks(op: OpConfig, x: Array, error: Array, indices: Array) -> Array:
    """The indices, each replaced by another if that one's value is the same within the error."""
    if not x.ndim or not x.size:
        return indices
    axis = op.attrs.get("axis", -1)
    if op.attrs.get("flatten"):
        x, error, axis = x.ravel(), error.ravel(), 0
    x, error = np.moveaxis(x, axis, -1), np.moveaxis(error, axis, -1)
    order = np.argsort(x, -1)
    values, errors = (np.take_along_axis(each, order, -1) for each in (x, error))
    tied = np.diff(values) <= errors[..., 1:] + errors[..., :-1]
    neighbours = order.copy()
    neighbours[..., 1:] = np.where(tied, order[..., :-1], order[..., 1:])
    neighbours[..., :-1] = np.where(tied, order[..., 1:], neighbours[..., :-1])
    by_index = np.moveaxis(np.take_along_axis(neighbours, np.argsort(order, -1), -1), -1, axis)
    shape = list(by_index.shape)
    shape[axis] = -1
    picks = np.take_along_axis(by_index, indices.reshape(shape), axis)
    return picks.reshape(indices.shape).astype(indices.dtype)
