"""A network as data. A tensor is known by its position in `Network.tensors`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct
from numpy.typing import NDArray

Array = NDArray[Any]
Settings = Mapping[str, Any]  # by TensorRT's names: numbers, lists, arrays, and enums as text

#: By kind of layer, the inputs that take the place of a setting.
TENSOR_SETTINGS: Mapping[str, Mapping[int, str]] = {
    "CONVOLUTION": {1: "kernel", 2: "bias"},
    "DECONVOLUTION": {1: "kernel", 2: "bias"},
    "FILL": {0: "shape", 1: "alpha", 2: "beta"},
    "RESIZE": {1: "shape"},
    "SHUFFLE": {1: "reshape_dims"},
    "SLICE": {1: "start", 2: "shape", 3: "stride", 4: "fill", 5: "axes"},
    "TOPK": {1: "k"},
}


class NetworkError(Exception):
    """TensorRT would refuse the network, or fail to run it on this feed."""

    def __init__(self, message: str, layer: Layer | None = None) -> None:
        super().__init__(message)
        self.layer = layer


class UnsupportedError(Exception):
    """A layer or a setting cannot be evaluated, so only an engine can tell what it gives."""


class CodeLine(Struct, frozen=True):
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}, in {self.function}"


class Tensor(NamedTuple):
    dtype: str
    shape: tuple[int, ...] | None  # -1 where it varies; None if TensorRT cannot work it out


@dataclass(frozen=True, eq=False)
class Layer:
    kind: str  # as TensorRT's `LayerType` names it
    settings: Settings
    inputs: tuple[int | None, ...]
    outputs: tuple[int, ...]
    name: str = ""
    #: The calls that added it, from the converter down to its innermost helper.
    stack: tuple[CodeLine, ...] = ()


@dataclass(frozen=True, eq=False)
class Network:
    tensors: Sequence[Tensor]
    layers: Sequence[Layer]
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]
    #: By input tensor, its min, opt and max: of its shape or, for a shape tensor, of its values.
    profile: Mapping[int, Sequence[Sequence[int]]] = field(default_factory=dict)
    shape_inputs: frozenset[int] = frozenset()
    #: Those of the builder that are set. None if it has no FP16 flag, and so takes any type.
    flags: tuple[str, ...] | None = None
    #: TensorRT's error, if it could not work out the shapes.
    refusal: str = ""

    @cached_property
    def makers(self) -> dict[int, Layer]:
        return {tensor: layer for layer in self.layers for tensor in layer.outputs}

    def owned(self, owner: str, number: int, kind: str) -> list[Layer]:
        """The layers of a kind that belong to a "loop" or to a "conditional"."""
        return [
            each for each in self.layers if each.kind == kind and each.settings[owner] == number
        ]
