"""Paddle2ONNX, shared by the two ONNX backends."""

from __future__ import annotations

import importlib.machinery
import importlib.metadata
import importlib.util
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ...core.case import Arrays, Case
from ...core.errors import UnavailableError
from ..base import DeclinedError, Job
from ..packages import CPU_REMEDY, Package

OPSET = 16
# Paddle2ONNX logs a refusal, and then either aborts or returns a broken model.
REFUSAL = r"\[ERROR\]\s*\[Paddle2ONNX\].*|\[ERROR\].*[Ss]upport.*"


class _Extension(Package):
    """The package's extension module alone: the package itself would import all of Paddle."""

    @cached_property
    def _loaded(self) -> Any:
        package = importlib.util.find_spec("paddle2onnx")
        spec = package and importlib.machinery.PathFinder.find_spec(
            "paddle2onnx_cpp2py_export", list(package.submodule_search_locations or ())
        )
        if spec is None or spec.loader is None:
            raise UnavailableError(f"paddle2onnx is not installed. {CPU_REMEDY}")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


paddle2onnx = _Extension("paddle2onnx.paddle2onnx_cpp2py_export", CPU_REMEDY)


def converter_version() -> dict[str, str]:
    _supported()  # which loads the converter
    return {"paddle2onnx": importlib.metadata.version("paddle2onnx")}


@cache
def _supported() -> frozenset[str]:
    return frozenset(paddle2onnx.get_all_supported_operators())


def export(job: Job, folder: Path, runtime: str) -> bytes:
    """The job's float32 model in ONNX."""
    for op in job.case.ops:
        if op.type not in _supported():
            raise DeclinedError(f"Paddle2ONNX has no converter for {op.type}", excused=True)
    program, params = job.single.write(folder)
    # Opset, upgrade it if needed, quiet, no checker, experimental ops, no optimizer.
    options = (OPSET, True, False, False, True, False)
    model: bytes = paddle2onnx.export(program, params, *options, {}, runtime, "", "", False)
    if not model:
        raise RuntimeError("Paddle2ONNX returned an empty model")
    return model


def under_paddle_names(outputs: Arrays, case: Case) -> Arrays:
    """Paddle2ONNX renames an output that overwrites an input, and keeps the outputs' order."""
    inputs = {*case.feeds[0], *case.weights}
    renamed = {now: was for now, was in zip(outputs, case.outputs, strict=False) if was in inputs}
    return {renamed.get(name, name): array for name, array in outputs.items()}
