"""Backends by name: the built-in ones, then the `trt_ut.backends` entry points."""

from importlib.metadata import EntryPoint, entry_points

from ..core.errors import UsageError
from .base import Backend

_GROUP = "trt_ut.backends"
_BUILT_IN = {
    "paddle-trt": "trt_ut.backends.paddle.trt:PaddleTrt",
    "onnx-trt": "trt_ut.backends.onnx.trt:OnnxTrt",
    "onnxruntime": "trt_ut.backends.onnx.runtime:OnnxRuntime",
}


def backend_names() -> list[str]:
    return [*_BUILT_IN, *sorted(entry_points(group=_GROUP).names - set(_BUILT_IN))]


def backend_class(name: str) -> type[Backend]:
    if name in _BUILT_IN:
        point = EntryPoint(name, _BUILT_IN[name], _GROUP)
    elif name in backend_names():
        point = entry_points(group=_GROUP)[name]
    else:
        choices = ", ".join(["auto", *backend_names()])
        raise UsageError(f"unknown backend {name!r}; choose from {choices}")
    try:
        found: type[Backend] = point.load()
    except Exception as error:
        raise UsageError(f"backend {name!r} does not load from {point.value}: {error}") from None
    return found
