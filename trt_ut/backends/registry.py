"""Backends by name: the built-in ones, then the `trt_ut.backends` entry points."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from ..core.errors import UsageError
from .base import Backend
from .paddle.reference import BUILT_WITH_TENSORRT

_GROUP = "trt_ut.backends"
_BUILT_IN = {
    "paddle-trt": "trt_ut.backends.paddle.trt:PaddleTrt",
    "onnx-trt": "trt_ut.backends.onnx.trt:OnnxTrt",
    "onnxruntime": "trt_ut.backends.onnx.runtime:OnnxRuntime",
}
AUTO = "auto"
#: What `auto` stands for where no worker has said what Paddle can do.
MAIN_BACKEND = "paddle-trt"


def automatic_backend(reference_versions: Mapping[str, str]) -> str:
    return MAIN_BACKEND if BUILT_WITH_TENSORRT in reference_versions else "onnxruntime"


def backend_names() -> list[str]:
    return [*_BUILT_IN, *sorted(entry_points(group=_GROUP).names - set(_BUILT_IN))]


@cache
def backend_class(name: str) -> type[Backend]:
    if name in _BUILT_IN:
        point = EntryPoint(name, _BUILT_IN[name], _GROUP)
    elif name in backend_names():
        point = entry_points(group=_GROUP)[name]
    else:
        choices = ", ".join([AUTO, *backend_names()])
        raise UsageError(f"unknown backend {name!r}; choose from {choices}")
    try:
        found: type[Backend] = point.load()
    except Exception as error:
        raise UsageError(f"backend {name!r} does not load from {point.value}: {error}") from None
    return found
