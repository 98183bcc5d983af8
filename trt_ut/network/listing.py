"""A network as text, from which come its digest and its difference from another.

The text has no names, and no layer that the outputs do not need. Its order follows the wiring, and
equal layers stand once. So it is the same for any two ways of writing one network.
"""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from .data import Layer, Network

_SHOWN_WEIGHTS = 8
_CONTROLS = {
    "LOOP_OUTPUT": ("TRIP_LIMIT", "loop"),
    "CONDITIONAL_OUTPUT": ("CONDITION", "conditional"),
}


class _Row(NamedTuple):
    what: str  # without the tensors' numbers, which any new layer shifts
    text: str
    layer: Layer | None = None

    def __str__(self) -> str:
        place = self.layer.stack[0] if self.layer and self.layer.stack else None
        return self.text + (f"  # {PurePath(place.file).name}:{place.line}" if place else "")


class Listing:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._rows: list[_Row] = []
        self._names: dict[int | None, str] = {None: "_"}
        self._listed: dict[str, int] = {}
        for number, tensor in enumerate(network.inputs.values()):
            self._names[tensor] = f"in{number}"
            ends = network.profile.get(tensor, ())
            span = f" from {ends[0]} by {ends[1]} to {ends[2]}" if ends else ""
            self._note(f"in{number}: {self._type(tensor, True)}{span}")
        for layer in _in_order(network):
            self._add(layer)
        for row in [row for row in self._rows if row.layer and row.layer.kind == "RECURRENCE"]:
            assert row.layer
            state, following = row.layer.outputs[0], row.layer.inputs[-1]
            self._note(f"next {self._names[state]} = {self._names[following]}")
        for number, tensor in enumerate(network.outputs.values()):
            self._rows.append(_Row(f"out{number}", f"out{number} = {self._names[tensor]}"))
        self._note("flags: " + " ".join(network.flags) if network.flags else "")
        self._note("TensorRT refuses it" if network.refusal else "")

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("\n".join(row.text for row in self._rows).encode()).hexdigest()[:16]

    def text(self, most: int, around: Layer | None = None) -> str:
        """At most so many layers: the last ones, or those that lead to `around`."""
        rows = self._rows
        end = next(
            (n + 3 for n, row in enumerate(rows) if row.layer is around is not None), len(rows)
        )
        start, end = max(min(end, len(rows)) - most, 0), max(end, most)
        shown = [f"{row} <--" if around and row.layer is around else str(row) for row in rows]
        return "\n".join(["..."] * (start > 0) + shown[start:end] + ["..."] * (end < len(rows)))

    def diff(self, base: Listing) -> list[str]:
        """The lines that differ, each marked with - or +, with a line of context."""
        lines = []
        for group in self._matcher(base).get_grouped_opcodes(1):
            for tag, a, b, c, d in group:
                lines += [f"- {row}" for row in base._rows[a:b] if tag != "equal"]
                lines += [f"{' ' if tag == 'equal' else '+'} {row}" for row in self._rows[c:d]]
        return lines

    def first_change(self, base: Listing) -> Layer | None:
        changed = (c for tag, _, _, c, _ in self._matcher(base).get_opcodes() if tag != "equal")
        rows = self._rows[next(changed, len(self._rows)) :]
        return next((row.layer for row in rows if row.layer and row.layer.stack), None)

    def _matcher(self, base: Listing) -> difflib.SequenceMatcher[str]:
        """By the layers or, where only their wiring differs, by that."""
        old, new = ([row.what for row in each._rows] for each in (base, self))
        if old == new:
            old, new = ([row.text for row in each._rows] for each in (base, self))
        return difflib.SequenceMatcher(None, old, new, autojunk=False)

    def _note(self, text: str) -> None:
        self._rows += [_Row(text, text)] * bool(text)

    def _add(self, layer: Layer) -> None:
        reads = ", ".join(self._names.get(tensor, "?") for tensor in _first_needs(layer))
        settings = "".join(f" {name}={text}" for name, text in self._settings(layer))
        types = ", ".join(map(self._type, layer.outputs))
        text = f"{layer.kind}({reads}){settings}{types and ' -> '}{types}"
        # Two states that start alike may go on differently.
        key = f"{text} {layer.outputs}" if layer.kind == "RECURRENCE" else text
        is_new, number = key not in self._listed, self._listed.setdefault(key, len(self._listed))
        for place, tensor in enumerate(layer.outputs):
            self._names[tensor] = f"t{number}" + (f".{place}" if place else "")
        if is_new:
            self._rows.append(_Row(f"{layer.kind}{settings} {types}", f"t{number} = {text}", layer))

    def _settings(self, layer: Layer) -> Iterator[tuple[str, str]]:
        for name, value in layer.settings.items():
            if name.endswith("_transpose"):  # TensorRT fills it up to eight dims
                tensor = layer.inputs[0] if name == "first_transpose" else layer.outputs[0]
                shape = self._network.tensors[tensor or 0].shape
                value = value[: None if shape is None else len(shape)]
                value = None if value == [*range(len(value))] else value
            if name != "to_type" and (text := _value(value)):  # its output's dtype says that
                yield name, text

    def _type(self, tensor: int, with_shape: bool = False) -> str:
        dtype, shape = self._network.tensors[tensor]
        return f"{dtype}{list(shape or ())}" if with_shape else dtype


def traits(network: Network) -> frozenset[str]:
    """What kind of network it is: each layer's kind, with its named settings and its dtype."""
    return frozenset(
        " ".join(
            [
                layer.kind,
                *(value for value in layer.settings.values() if isinstance(value, str)),
                *(network.tensors[tensor].dtype for tensor in layer.outputs),
                str(len(layer.inputs)),
            ]
        )
        for layer in network.layers
    )


def without_weights(network: Network) -> Network:
    """It has the same listing, with the text of each large array in its place."""

    def light(value: Any) -> Any:
        large = isinstance(value, np.ndarray) and value.size > _SHOWN_WEIGHTS
        return _value(value) if large else value

    layers = (
        replace(layer, settings={name: light(value) for name, value in layer.settings.items()})
        for layer in network.layers
    )
    return replace(network, layers=[*layers])


def _value(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return "" if value is None else str(np.float32(value) if type(value) is float else value)
    if value.size > _SHOWN_WEIGHTS:
        digest = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return f"<{value.size} values #{digest[:12]}>"
    return f"[{', '.join(map(str, value.flat))}]" * bool(value.size)


def _first_needs(layer: Layer) -> tuple[int | None, ...]:
    """A state's second input is computed from the state itself."""
    return layer.inputs[:1] if layer.kind == "RECURRENCE" else layer.inputs


def _in_order(network: Network) -> Iterator[Layer]:
    """Each layer that the outputs need, after those that it reads."""
    makers, seen = network.makers, set[Layer]()
    roots = [makers[tensor] for tensor in network.outputs.values() if tensor in makers]
    for root in roots:  # which grows
        waiting = [(root, False)]
        while waiting:
            layer, is_ready = waiting.pop()
            if is_ready:
                yield layer
            elif layer not in seen:
                seen.add(layer)
                needs = [makers[tensor] for tensor in _first_needs(layer) if tensor in makers]
                if layer.kind == "RECURRENCE":
                    roots += [makers[tensor] for tensor in layer.inputs[1:] if tensor in makers]
                elif layer.kind in _CONTROLS:
                    kind, owner = _CONTROLS[layer.kind]
                    needs += network.owned(owner, layer.settings[owner], kind)
                waiting += [(layer, True), *((each, False) for each in reversed(needs))]
