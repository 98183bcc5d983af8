"""Backends by name: the built-in ones, then the `trt_ut.backends` entry points."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from ..core.errors import UsageError
from ..core.options import Options
from .base import Backend, BackendInfo
from .gpus import visible_gpus
from .paddle.reference import BUILT_WITH_TENSORRT, PYTHON_CONVERTERS

_GROUP = "trt_ut.backends"
_BUILT_IN = {
    "paddle-trt": "trt_ut.backends.paddle.trt:PaddleTrt",
    "pir-trt": "trt_ut.backends.paddle.pir.trt:PirTrt",
    "pir-network": "trt_ut.backends.paddle.pir.network:PirNetwork",
    "paddle-passes": "trt_ut.backends.paddle.passes:PaddlePasses",
    "onnx-trt": "trt_ut.backends.onnx.trt:OnnxTrt",
    "onnx-network": "trt_ut.backends.onnx.network:OnnxNetwork",
    "onnxruntime": "trt_ut.backends.onnx.runtime:OnnxRuntime",
}
AUTO = "auto"
#: What `auto` stands for where no worker has reported what Paddle can do.
MAIN_BACKEND = "paddle-trt"
WHO_TAKES_PIR = "pir-trt and pir-network do, as do the ONNX routes with Paddle2ONNX 2.1"


def automatic_backends(reference_versions: Mapping[str, str], options: Options) -> list[str]:
    old = BUILT_WITH_TENSORRT in reference_versions
    if options.paddle_source or PYTHON_CONVERTERS in reference_versions:
        # A Paddle that was built for a GPU must not pass on the CPU because its card is gone.
        pir = "pir-trt" if old or visible_gpus() else "pir-network"
        return [pir, *[MAIN_BACKEND] * (old and options.old_route)]
    return [MAIN_BACKEND if old else "onnxruntime"]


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


def screens(name: str) -> bool:
    """Whether it is a built-in backend that judges networks."""
    return name in _BUILT_IN and backend_class(name)._screens


def of_source(name: str) -> bool:
    """Whether it is a backend that runs Paddle 3's converters."""
    return name in backend_names() and backend_class(name)._of_source


def pir_refusal(name: str, info: BackendInfo) -> str:
    """Empty for a backend that takes cases of PIR ops."""
    if info.takes_pir:
        return ""
    converter = info.versions.get("paddle2onnx")
    return f"{name} takes no PIR" + (f" with Paddle2ONNX {converter}" if converter else "")
