"""Native Paddle on the CPU, one op at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Set
from functools import cache
from typing import Any

import numpy as np

from ...core.case import Arrays, Case
from ...core.program import Array
from ...core.saved import page_out
from ...core.wiring import GIVEN, Tensor, Trace, Traced, results_of
from .model import core, inferred, widen


@cache
def _root_scope() -> Any:
    return core.Scope()  # Paddle frees no scope that is made so


@contextlib.contextmanager
def child_scope() -> Iterator[Any]:
    try:
        yield _root_scope().new_scope()
    finally:
        _root_scope().drop_kids()


class Steps:
    def __init__(self, case: Case) -> None:
        self._case, self._inferred = case, inferred(case)
        self._operators: dict[object, Any] = {}

    def run(self, index: int, inputs: Arrays) -> Arrays:
        """The op's outputs, but for those that it leaves unset."""
        place = core.CPUPlace()
        with child_scope() as scope:
            tensors = {
                n: scope.var(n).get_tensor() for n in (*inputs, *self._inferred[index].shapes)
            }
            for name, array in inputs.items():
                tensors[name].set(np.asarray(array, order="C"), place)
                if name in self._case.lod:
                    tensors[name].set_lod(self._case.lod[name])
            page_out()
            # An operator keeps the kernel that it chose for its first dtypes.
            key = (index, *(array.dtype for array in inputs.values()))
            if key not in self._operators:
                self._operators[key] = core.Operator.create(self._inferred[index].desc)
            self._operators[key].run(scope, place)
            results = ((name, tensors[name]) for name in results_of(self._case.ops[index]))
            return {name: np.array(each) for name, each in results if each._is_initialized()}

    def starts(self) -> Iterator[Arrays]:
        """Each feed with the weights. What an op writes to a weight is there for the next feed."""
        case, weights = self._case, widen(self._case.weights)
        written = {tensor for name, tensor in case.wiring.latest.items() if name in weights}
        for feed in case.feeds:
            yield (given := {**weights, **widen(feed)})
            weights |= {tensor.name: array for tensor, array in self._computed(given, written)}

    def trace(self, wanted: Collection[Tensor] | None = None) -> Trace:
        """By default, of every tensor that is read or fetched."""
        wiring = self._case.wiring
        wanted = {*wiring.readers, *wiring.fetched} if wanted is None else set(wanted)
        found: dict[Tensor, list[Any]] = {}
        for given in self.starts():
            for tensor, array in self._computed(given, wanted):
                found.setdefault(tensor, []).append(array)
        return {tensor: self._traced(tensor, arrays) for tensor, arrays in found.items()}

    def to_mend(self) -> Arrays:
        """The tensors between the ops in the first feed, if Paddle infers any one's dtype wrongly.

        Those whose dtype the case declares are left out.
        """
        declared, read = self._case.output_dtypes, self._case.wiring.readers
        inner = {each for each in read if each.writer != GIVEN and each.name not in declared}
        found = dict(self._computed(next(self.starts()), inner))
        wrong = any(self._traced(each, [a]).dtype != a.dtype.name for each, a in found.items())
        return {each.name: array for each, array in found.items() if wrong}

    def _computed(self, given: Arrays, wanted: Set[Tensor]) -> Iterator[tuple[Tensor, Array]]:
        ops, wiring, live = self._case.ops, self._case.wiring, dict(given)
        for index in wiring.needed_for(wanted, range(len(ops))):
            live |= self.run(index, {name: live[name] for name in wiring.reads[index]})
            yield from ((each, live[each.name]) for each in wiring.writes[index] if each in wanted)
            for name, tensor in wiring.reads[index].items():
                if wiring.readers[tensor][-1] == index and name not in ops[index].output_names:
                    del live[name]

    def _traced(self, tensor: Tensor, arrays: list[Any]) -> Traced:
        op = self._inferred[tensor.writer]
        return Traced(arrays, tuple(op.shapes[tensor.name]), op.dtypes[tensor.name])
