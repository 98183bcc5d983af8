"""Importing the optional packages, with the remedy when one is missing."""

import importlib
import os
from functools import cached_property
from typing import Any

from ..core.errors import UnavailableError

# Where NVIDIA's wheels keep their libraries, under site-packages.
WHEEL_FOLDERS = (
    "tensorrt",
    "tensorrt_libs",
    "nvidia/cu13/lib",
    "nvidia/cudnn/lib",
    "nvidia/cublas/lib",
    "nvidia/cuda_runtime/lib",
    "nvidia/cuda_nvrtc/lib",
)
CPU_REMEDY = (
    'In the trt_ut checkout, run: pip install ".[cpu]", '
    'or for Paddle 3 with Paddle2ONNX 2.1: pip install ".[onnx2]"'
)
JSON_REMEDY = (
    "A .json model needs Paddle 3. For the ONNX routes, also run: pip install paddle2onnx==2.1.0. "
    "For Paddle's own converters, pass --paddle-source with the root of its source."
)
TRT_REMEDY = (
    "On a machine with an NVIDIA GPU and Python 3.10, run in the trt_ut checkout: "
    'pip uninstall -y paddlepaddle && pip install ".[trt]". '
    "To go on without TensorRT, pass --backend onnxruntime."
)
PIR_REMEDY = (
    "On a machine with an NVIDIA GPU and Python 3.10, run in the trt_ut checkout: "
    'pip install ".[pir]", and pass --paddle-source with the root of Paddle 3\'s source.'
)
RTX_REMEDY = (
    'In the trt_ut checkout, run: pip install ".[rtx]". '
    "For Paddle 3's converters, also pass --paddle-source with the root of its source."
)


def require(module: str, remedy: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise UnavailableError(f"{module} does not import ({error}). {remedy}") from None


def has_weak_typing(trt: Any) -> bool:
    """Whether a builder flag can turn on half precision. TensorRT 11 has no such flag."""
    return hasattr(trt.BuilderFlag, "FP16")


class Package:
    """A module that loads at its first use. A standalone script has an import in its place."""

    def __init__(self, module: str, remedy: str) -> None:
        self.module, self._remedy = module, remedy

    @cached_property
    def _loaded(self) -> Any:
        return require(self.module, self._remedy)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loaded, name)
