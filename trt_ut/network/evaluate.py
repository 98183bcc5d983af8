"""Runs a network on a feed, in NumPy."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from .data import TENSOR_SETTINGS, Array, Layer, Network, NetworkError, Tensor, UnsupportedError
from .layers import FUNCTIONS
from .layers.rules import cast

Values = dict[int, Array]

_MAX_TRIPS = 1 << 16
_MAX_RANK = 8
_DTYPES = ("float32", "float16", "int32", "int64", "int8", "uint8", "bool")


class Evaluator:
    """Raises `NetworkError` where TensorRT would fail, and `UnsupportedError` for the unknown."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._constants: Values = {}
        if network.refusal:
            named = (each for each in network.layers[::-1] if each.name in network.refusal)
            raise NetworkError(network.refusal, next(named, None))
        for layer in (
            network.layers
            if "FP16" not in (["FP16"] if network.flags is None else network.flags)
            else ()
        ):
            dtypes = {network.tensors[tensor].dtype for tensor in layer.outputs}
            if layer.kind in ("CAST", "IDENTITY") and "float16" in dtypes:
                raise NetworkError("a layer gives half, but the builder has no FP16 flag", layer)

    def run(self, feed: Mapping[str, Array]) -> dict[str, Array]:
        values, network = self.trace(feed, every=False), self._network
        for tensor in network.outputs.values():
            if not _fits(values[tensor], network.tensors[tensor]):  # a mistake here, then
                raise UnsupportedError("an output whose shape TensorRT works out otherwise")
        return {name: values[tensor] for name, tensor in network.outputs.items()}

    def trace(self, feed: Mapping[str, Array], *, every: bool = True) -> Values:
        """Every tensor outside a loop that the outputs need, in the order of their making.

        Without `every`, each is dropped once the last layer has read it.
        """
        network, values = self._network, dict(self._constants)
        with np.errstate(all="ignore"):
            for name, tensor in network.inputs.items():
                values[tensor] = self._admitted(tensor, feed[name])
            self._compute(network.outputs.values(), values, None if every else self._reads.copy())
        self._constants = self._constants or {
            tensor: array for tensor, array in values.items() if tensor not in self._varying
        }
        return values

    def _admitted(self, tensor: int, array: Array) -> Array:
        network = self._network
        dtype, shape = network.tensors[tensor]
        if not _fits(array, network.tensors[tensor]):
            raise NetworkError(f"an input of shape {list(shape or ())} is fed {list(array.shape)}")
        if ends := network.profile.get(tensor):
            given = array.ravel().tolist() if tensor in network.shape_inputs else array.shape
            if not all(a <= b <= c for a, b, c in zip(ends[0], given, ends[2], strict=False)):
                raise NetworkError(f"an input of {list(given)} lies outside its profile")
        return cast(array, dtype)

    def _compute(
        self, wanted: Iterable[int], values: Values, reads: Counter[int | None] | None = None
    ) -> None:
        """Add these tensors. A layer may read a later one, and a model is too deep to recurse."""
        makers, waiting, opened = self._network.makers, [*wanted], set()
        while waiting:
            if (tensor := waiting[-1]) in values:
                waiting.pop()
                continue
            layer = makers[tensor]
            if layer.kind == "LOOP_OUTPUT":
                self._run_loop(layer.settings["loop"], values)
            elif layer.kind == "CONDITIONAL_OUTPUT":
                self._run_branch(layer, values)
            elif not (missing := [t for t in layer.inputs if t is not None and t not in values]):
                self._apply(layer, values)
                if reads:
                    reads.subtract(read := [t for t in layer.inputs if t in reads])
                    for done in {t for t in read if t is not None and not reads[t]}:
                        del values[done]
            elif tensor in opened:
                raise NetworkError(f"{layer.kind} reads its own output", layer)
            else:
                opened.add(tensor)
                waiting += missing

    def _apply(self, layer: Layer, values: Values) -> None:
        if layer.kind not in FUNCTIONS:
            plugin = layer.settings.get("plugin")
            raise UnsupportedError(f"the plugin {plugin}" if plugin else f"the layer {layer.kind}")
        settings, operands = layer.settings, []
        replaced = TENSOR_SETTINGS.get(layer.kind, {})
        for index, tensor in enumerate(layer.inputs):
            if index not in replaced:
                operands.append(None if tensor is None else values[tensor])
            elif tensor is not None:
                settings = {**settings, replaced[index]: values[tensor]}
        try:
            results = FUNCTIONS[layer.kind](settings, *operands)
        except NetworkError as error:
            raise NetworkError(f"{layer.kind}: {error}", layer) from None
        except UnsupportedError as error:
            raise UnsupportedError(f"{layer.kind} with {error}") from None
        except Exception as error:  # no rule says that TensorRT fails here too
            raise UnsupportedError(f"{layer.kind} ({type(error).__name__}: {error})") from None
        results = results if isinstance(results, tuple) else (results,)
        for tensor, result in zip(layer.outputs, results, strict=True):
            if (dtype := self._network.tensors[tensor].dtype) not in _DTYPES:
                raise UnsupportedError(f"a tensor of {dtype}")
            values[tensor] = array = cast(result, dtype)
            if array.ndim > _MAX_RANK:
                raise NetworkError(f"{layer.kind} gives more than {_MAX_RANK} dims", layer)

    def _run_branch(self, layer: Layer, values: Values) -> None:
        (condition,) = self._network.owned(
            "conditional", layer.settings["conditional"], "CONDITION"
        )
        taken = 0 if self._input(condition, 0, values) else 1
        values[layer.outputs[0]] = self._input(layer, taken, values)

    def _run_loop(self, loop: int, values: Values) -> None:
        limits, states, iterators, ends = (
            self._network.owned("loop", loop, kind)
            for kind in ("TRIP_LIMIT", "RECURRENCE", "ITERATOR", "LOOP_OUTPUT")
        )
        limit = {each.settings["kind"]: each for each in limits}
        count = int(self._input(limit["COUNT"], 0, values)) if "COUNT" in limit else None
        carried = {each.outputs[0]: self._input(each, 0, values) for each in states}
        rows = {each: self._rows(each, values) for each in iterators}
        inside = self._following([*carried, *(each.outputs[0] for each in iterators)])
        gathered: dict[Layer, list[Array]] = {
            each: [] for each in ends if each.settings["kind"] != "LAST_VALUE"
        }
        for trip in itertools.count() if count is None else range(count):
            if trip == _MAX_TRIPS:
                raise UnsupportedError(f"a loop of more than {_MAX_TRIPS} trips")
            now = values | carried
            now |= {each.outputs[0]: row[trip] for each, row in rows.items() if trip < len(row)}
            if "WHILE" in limit and not self._input(limit["WHILE"], 0, now):
                break
            for each in (each for each, row in rows.items() if trip >= len(row)):
                raise NetworkError("ITERATOR: the loop has more trips than its axis", each)
            for each, found in gathered.items():
                found.append(self._input(each, 0, now))
            carried = {each.outputs[0]: self._input(each, 1, now) for each in states}
            if not trip:
                values |= {tensor: a for tensor, a in now.items() if tensor not in inside}
        for each in ends:
            result = (
                self._joined(each, gathered[each], values)
                if each in gathered
                else self._input(each, 0, values | carried)
            )
            values[each.outputs[0]] = cast(result, self._network.tensors[each.outputs[0]].dtype)

    def _rows(self, iterator: Layer, values: Values) -> Array:
        rows = np.moveaxis(self._input(iterator, 0, values), iterator.settings["axis"], 0)
        return rows[::-1] if iterator.settings["reverse"] else rows

    def _joined(self, end: Layer, rows: list[Array], values: Values) -> Array:
        if len(rows) != (length := int(self._input(end, 1, values))):
            if len(rows) > length:
                raise NetworkError("LOOP_OUTPUT: the loop has more trips than its length", end)
            raise UnsupportedError("a LOOP_OUTPUT that is longer than its loop")
        if not rows or len({row.shape for row in rows}) > 1:
            raise UnsupportedError("a LOOP_OUTPUT of no trips, or of several shapes")
        return np.stack(
            rows[:: -1 if end.settings["kind"] == "REVERSE" else 1], end.settings["axis"]
        )

    def _input(self, layer: Layer, index: int, values: Values) -> Array:
        if index >= len(layer.inputs) or (tensor := layer.inputs[index]) is None:
            raise NetworkError(f"{layer.kind}: its input {index} is not set", layer)
        self._compute([tensor], values)
        return np.asarray(values[tensor])

    @cached_property
    def _reads(self) -> Counter[int | None]:
        """How often each tensor is read, but for the outputs and what the next feed can reuse."""
        passing = self._varying.difference(self._network.outputs.values())
        return Counter(t for each in self._network.layers for t in each.inputs if t in passing)

    @cached_property
    def _varying(self) -> set[int]:
        """What another feed may change. A loop or a branch also follows its limit or condition."""
        ends = (each for each in self._network.layers if each.kind.endswith("_OUTPUT"))
        return self._following([*self._network.inputs.values(), *(e.outputs[0] for e in ends)])

    def _following(self, tensors: list[int]) -> set[int]:
        """These, and all that is computed from them."""
        found, before = set(tensors), 0
        while len(found) > before:  # again, for the layers that read a later one
            before = len(found)
            for layer in self._network.layers:
                if not found.isdisjoint(layer.inputs):
                    found.update(layer.outputs)
        return found


def _fits(array: Array, tensor: Tensor) -> bool:
    pairs = zip(tensor.shape or (), array.shape, strict=False)
    return len(tensor.shape or ()) == array.ndim and all(own in (-1, size) for own, size in pairs)
