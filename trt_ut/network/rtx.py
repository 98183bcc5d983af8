"""TensorRT-RTX under the name and the calls of TensorRT 8.6, for a machine without a GPU.

RTX makes networks, checks their arguments and infers their shapes with no card. But it is strongly
typed, so it refuses the mix of half and single precision that TensorRT 8 takes. It is therefore
given single precision throughout, and the tensors that are declared as half are kept on the side.
"""

from __future__ import annotations

import enum
import types
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

import numpy as np

from .data import UnsupportedError

VERSION = "8.6.1"
_FLAGS = "FP16 TF32 OBEY_PRECISION_CONSTRAINTS PREFER_PRECISION_CONSTRAINTS"


@cache
def as_tensorrt_8(rtx: Any) -> Any:
    """This changes RTX's classes, so the process can use them for nothing else."""
    trt = types.ModuleType("tensorrt")
    vars(trt).update({name: each for name, each in vars(rtx).items() if name[:2] != "__"})
    del vars(trt)["int64"]
    vars(trt).update(
        __version__=VERSION,
        BuilderFlag=enum.IntEnum("BuilderFlag", _FLAGS),
        NetworkDefinitionCreationFlag=types.SimpleNamespace(EXPLICIT_BATCH=0),
        ResizeMode=rtx.InterpolationMode,
        SliceMode=rtx.SampleMode,
        init_libnvinfer_plugins=lambda *_: True,
        get_plugin_registry=_no_plugins,
        PluginField=_no_plugins,
    )
    rtx.Builder.platform_has_fast_fp16 = True
    rtx.INetworkDefinition.has_implicit_batch_dimension = False
    rtx.ILayer.precision = rtx.ILayer.compute_precision = property(None, lambda *_: None)
    rtx.ILayer.reset_precision = lambda _: None
    _WeakTyping(rtx)
    return trt


def _no_plugins(*_: object) -> NoReturn:
    raise UnsupportedError("a plugin, of which TensorRT-RTX has none")


class _WeakTyping:
    def __init__(self, rtx: Any) -> None:
        self._rtx, self._halves = rtx, set[Any]()
        self._flags = 0  # of the builder
        self._casts: dict[Any, Any] = {}  # by their outputs
        self._real_dtype, network = rtx.ITensor.dtype.fget, rtx.INetworkDefinition
        rtx.ITensor.dtype = property(self._dtype, self._set_dtype)
        rtx.ILayer.set_output_type = lambda layer, n, to: self._cast(layer.get_output(n), to)
        rtx.IBuilderConfig.flags = property(lambda _: self._flags, lambda _, to: self._keep(to))
        rtx.IBuilderConfig.set_flag = lambda _, flag: self._keep(self._flags | 1 << flag)
        for name in ("constant", "convolution_nd", "deconvolution_nd", "scale", "scale_nd"):
            _wrap(network, f"add_{name}", self._with_single_weights)
        for name in ("add_input", "add_cast", "add_identity", "add_shape"):
            _wrap(network, name, getattr(self, f"_{name}"))
        _wrap(rtx.Builder, "create_network", self._create_network)
        _wrap(rtx.IFillLayer, "set_input", self._set_fill_input)

    def _create_network(self, real: Any, builder: Any, flags: int = 0) -> Any:
        self._halves.clear()
        self._casts.clear()
        self._flags = 0
        return real(builder, flags)

    def _keep(self, flags: int) -> None:
        self._flags = flags

    def _dtype(self, tensor: Any) -> Any:
        return self._rtx.float16 if tensor in self._halves else self._real_dtype(tensor)

    def _set_dtype(self, tensor: Any, dtype: Any) -> None:
        """Only a tensor at the network's edge keeps it. Any other has its layer's."""
        if tensor.is_network_input or tensor.is_network_output:
            if self._real(dtype) != self._real_dtype(tensor):
                raise UnsupportedError("a new dtype for an input or an output")
            self._declare(tensor, dtype)

    def _declare(self, tensor: Any, dtype: Any) -> None:
        (self._halves.add if dtype == self._rtx.float16 else self._halves.discard)(tensor)

    def _real(self, dtype: Any) -> Any:
        return self._rtx.float32 if dtype == self._rtx.float16 else dtype

    def _cast(self, tensor: Any, dtype: Any) -> None:
        """For any layer but an identity, a type only hints at a precision."""
        if tensor in self._casts:
            self._casts[tensor].to_type = self._real(dtype)
            self._declare(tensor, dtype)

    def _add_input(self, real: Any, network: Any, name: str, dtype: Any, shape: Any) -> Any:
        tensor = real(network, name, self._real(dtype), shape)
        self._declare(tensor, dtype)
        return tensor

    def _add_cast(self, real: Any, network: Any, input: Any, to_type: Any) -> Any:
        layer = real(network, input, to_type)
        self._casts[layer.get_output(0)] = layer
        self._cast(layer.get_output(0), to_type)
        return layer

    def _add_identity(self, real: Any, network: Any, input: Any) -> Any:
        return network.add_cast(input, self._real_dtype(input))

    def _add_shape(self, real: Any, network: Any, input: Any) -> Any:
        return network.add_cast(real(network, input).get_output(0), self._rtx.int32)

    def _set_fill_input(self, real: Any, layer: Any, index: int, tensor: Any) -> None:
        if index == 1:
            layer.to_type = self._real_dtype(tensor)
        real(layer, index, tensor)

    def _with_single_weights(self, real: Any, network: Any, *given: Any, **named: Any) -> Any:
        def single(value: Any) -> Any:
            array = value.numpy() if isinstance(value, self._rtx.Weights) else value
            is_half = isinstance(array, np.ndarray) and array.dtype == np.float16
            return array.astype(np.float32) if is_half else value

        return real(network, *map(single, given), **{k: single(v) for k, v in named.items()})


def _wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper gets the real method first."""
    real = getattr(owner, name)
    setattr(owner, name, lambda *given, **named: wrapper(real, *given, **named))
