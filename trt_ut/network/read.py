"""Reads TensorRT's own objects into a `Network`."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .data import TENSOR_SETTINGS, CodeLine, Layer, Network, NetworkError, Tensor
from .logger import logger

_DTYPES = {"FLOAT": "float32", "HALF": "float16"}
_IRREGULAR = {
    "CONDITIONAL_INPUT": "IIfConditionalInputLayer",
    "CONDITIONAL_OUTPUT": "IIfConditionalOutputLayer",
    "PARAMETRIC_RELU": "IParametricReLULayer",
}
_OWNERS = ("loop", "conditional")  # read as numbers, which tell their layers from another's


def read(
    trt: Any,
    network: Any,
    config: Any = None,
    profile: Any = None,
    stacks: Sequence[tuple[CodeLine, ...]] = (),
    *,
    borrow: bool = False,
) -> Network:
    """`trt` is the module that made the objects, and `stacks` has the calls behind each layer.

    TensorRT only borrows its weights. With `borrow` so does the result, and makes no copy.
    """
    refuse_fatal_layers(trt, network, stacks)
    positions: dict[Any, int] = {}
    owners: dict[Any, int] = {}

    def position(tensor: Any) -> int:
        return positions.setdefault(tensor, len(positions))

    starts = [network.get_input(index) for index in range(network.num_inputs)]
    inputs, layers = {tensor.name: position(tensor) for tensor in starts}, []
    for index in range(network.num_layers):
        layer = network.get_layer(index)
        reads = map(layer.get_input, range(layer.num_inputs))
        given = tuple(None if tensor is None else position(tensor) for tensor in reads)
        made = tuple(position(layer.get_output(n)) for n in range(layer.num_outputs))
        kind, settings = _settings(trt, layer, given)
        if not borrow:
            settings |= {k: v.copy() for k, v in settings.items() if isinstance(v, np.ndarray)}
        for name in settings.keys() & _OWNERS:
            settings[name] = owners.setdefault(settings[name], len(owners))
        stack = stacks[index] if index < len(stacks) else ()
        layers.append(Layer(kind, settings, given, made, layer.name, stack))
    ends = [network.get_output(index) for index in range(network.num_outputs)]
    outputs = {tensor.name: position(tensor) for tensor in ends}
    shape_inputs = [tensor for tensor in starts if tensor.is_shape_tensor]
    ranges = {
        position(t): (profile.get_shape_input if t in shape_inputs else profile.get_shape)(t.name)
        for t in (starts if profile is not None else ())
    }
    flags = trt.BuilderFlag.__members__
    errors, earlier = logger(trt).errors, len(logger(trt).errors)
    tensors = [*map(_tensor, positions)]
    refused = any(each.shape is None for each in tensors)
    return Network(
        tensors,
        layers,
        inputs,
        outputs,
        {tensor: _plain(ends) for tensor, ends in ranges.items()},
        frozenset(map(position, shape_inputs)),
        tuple(name for name in flags if config.flags >> int(flags[name]) & 1)
        if config and "FP16" in flags
        else None,
        next(iter(errors[earlier:] or errors), "a tensor has no shape") if refused else "",
    )


def refuse_fatal_layers(
    trt: Any, network: Any, stacks: Sequence[tuple[CodeLine, ...]], first: int = 0
) -> None:
    """TensorRT dies when it works out the shape of a transpose that has a negative axis."""
    for index in range(first, network.num_layers):
        if trt.ILayer.type.fget(layer := network.get_layer(index)) == trt.LayerType.SHUFFLE:
            layer.__class__ = trt.IShuffleLayer
            if min(_plain(layer.first_transpose) + _plain(layer.second_transpose)) < 0:
                blamed = Layer("SHUFFLE", {}, (), (), layer.name, *stacks[index : index + 1])
                raise NetworkError("SHUFFLE: its transpose has a negative axis", blamed)


def _tensor(tensor: Any) -> Tensor:
    shape = None
    with contextlib.suppress(RuntimeError, ValueError):  # TensorRT has logged why
        shape = tuple(tensor.shape)
    return Tensor(_dtype(tensor.dtype), shape)


@cache
def _dtype(dtype: Any) -> str:
    return _DTYPES.get(dtype.name, str(dtype.name).lower())


def _settings(trt: Any, layer: Any, inputs: Sequence[int | None]) -> tuple[str, dict[str, Any]]:
    # An activation or a pooling has a `type` of its own, which hides that of the layer.
    kind, own, names = _described(trt, trt.ILayer.type.fget(layer))
    layer.__class__ = own  # TensorRT hands out a bare ILayer
    replaced = TENSOR_SETTINGS.get(kind, {})
    unset = {replaced.get(index) for index, tensor in enumerate(inputs) if tensor is not None}
    if kind == "RESIZE":
        unset.add("scales" if unset & {"shape"} or not layer.scales else "shape")
    settings = {}
    for name in names:
        if name not in unset:  # to read one that a tensor replaces is an error
            try:
                value = getattr(layer, name)
                settings[name] = value if name in _OWNERS else _plain(value)
            except Exception:  # dims that were never set
                settings[name] = None
    return kind, settings


@cache
def _described(trt: Any, layer_type: Any) -> tuple[str, type, list[str]]:
    """A kind of layer's name, its class, and its settings but for the older 2-D forms."""
    kind = layer_type.name
    wanted = _IRREGULAR.get(kind, f"I{kind.replace('_', '')}Layer").lower()
    own = next((each for name, each in vars(trt).items() if name.lower() == wanted), trt.ILayer)
    members = {
        name: member
        for base in own.__mro__[: own.__mro__.index(trt.ILayer)]
        for name, member in vars(base).items()
    }
    names = [
        name
        for name, member in members.items()
        if isinstance(member, property) and f"{name}_nd" not in members and name != "padding_nd"
    ]
    return kind, own, sorted(names)


def _plain(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str) or isinstance(value, np.ndarray):
        return value
    if hasattr(value, "plugin_type"):
        return value.plugin_type
    if hasattr(value, "numpy"):
        return _plain(value.numpy())
    if hasattr(value, "__members__"):
        return value.name
    return [_plain(value[index]) for index in range(len(value))]
