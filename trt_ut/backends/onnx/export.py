"""Paddle2ONNX 1 or 2, whichever is installed, for the ONNX backends."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import signal
from collections.abc import Collection
from contextlib import redirect_stdout
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from io import StringIO
from pathlib import Path
from typing import Any

from ...core.case import Case
from ...core.errors import UnavailableError
from ..base import DeclinedError, Job, Model
from ..packages import CPU_REMEDY, Package
from ..paddle.model import core, paddle, parameter_records, widen

OPSET = 16
# Paddle2ONNX logs a refusal, and then either aborts or returns a broken model.
REFUSAL = r"\[ERROR\]\s*\[Paddle2ONNX\].*|\[ERROR\].*[Ss]upport.*"
# That abort harms nothing, and a worker that has imported Paddle takes a second to replace.
ABORT = (signal.SIGABRT, "[ERROR][Paddle2ONNX]")
_FAILED = "Failed to convert PaddlePaddle model: "


class _Extension(Package):
    """Release 1's extension module alone: the package itself would import all of Paddle."""

    @cached_property
    def _loaded(self) -> Any:
        package = importlib.util.find_spec("paddle2onnx")
        spec = package and importlib.machinery.PathFinder.find_spec(
            "paddle2onnx_cpp2py_export", list(package.submodule_search_locations or ())
        )
        if spec is None or spec.loader is None:
            raise UnavailableError(f"paddle2onnx has no extension module. {CPU_REMEDY}")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


paddle2onnx = Package("paddle2onnx", CPU_REMEDY)
extension = _Extension("paddle2onnx.paddle2onnx_cpp2py_export", CPU_REMEDY)


def installed_converter() -> dict[str, str]:
    """Its version, if it is installed. Nothing is imported."""
    try:
        return {"paddle2onnx": version("paddle2onnx")}
    except PackageNotFoundError:
        return {}


def converter_version() -> dict[str, str]:
    """Loads the converter."""
    if not (found := installed_converter().get("paddle2onnx")):
        raise UnavailableError(f"paddle2onnx is not installed. {CPU_REMEDY}")
    if takes_pir() and paddle.__version__.startswith("2."):
        needs = f"Paddle2ONNX {found} needs Paddle 3, and this is Paddle {paddle.__version__}"
        raise UnavailableError(f"{needs}. Run: pip install paddle2onnx==1.3.1")
    assert (paddle2onnx if takes_pir() else extension).export
    return {"paddle2onnx": found}


@cache
def takes_pir() -> bool:
    """Release 1 converts legacy ops. Later ones convert PIR, to which they translate those."""
    return not version("paddle2onnx").startswith(("0.", "1."))


def export(job: Job, folder: Path, runtime: str) -> bytes:
    """The job's float32 model in ONNX."""
    model = (_export_2 if takes_pir() else _export_1)(job, folder, runtime)
    if not model:
        raise RuntimeError("Paddle2ONNX returned an empty model")
    return model


def _export_1(job: Job, folder: Path, runtime: str) -> bytes:
    supported = extension.get_all_supported_operators()
    for op in job.case.ops:
        if op.type not in supported:
            raise DeclinedError(f"Paddle2ONNX has no converter for {op.type}", excused=True)
    # Opset, upgrade it if needed, quiet, no checker, experimental ops, no optimizer.
    options = (OPSET, True, False, False, True, False)
    return bytes(extension.export(*job.single.write(folder), *options, {}, runtime, "", "", False))


def _export_2(job: Job, folder: Path, runtime: str) -> bytes:
    case = job.case
    model = Model(job.single.program, parameter_records(widen(case.weights)))
    program, params = model.write(folder, ".json" if case.is_pir else ".pdmodel")
    # It loads weights into Paddle's global scope, and on an error prints it and exits.
    with paddle.static.scope_guard(core.Scope()), redirect_stdout(StringIO()) as printed:
        try:
            return bytes(
                paddle2onnx.export(
                    program,
                    params if case.weights else "",
                    opset_version=OPSET,
                    enable_onnx_checker=False,
                    enable_optimize=False,
                    deploy_backend=runtime,
                    optimize_tool="None",  # the default lets Polygraphy run pip
                )
            )
        except SystemExit:
            error = printed.getvalue().partition(_FAILED)[2].partition("\033")[0]
    if "should have corresponding OpInfo" in error:
        raise DeclinedError("the op does not translate to PIR", excused=True)
    raise RuntimeError(error)


def paddle_names(outputs: Collection[str], case: Case) -> dict[str, str]:
    """The case's name for each of the ONNX model's outputs, which keep their order.

    Release 1 renames only an output that overwrites an input, and later ones may rename any.
    """
    inputs = {*case.feeds[0], *case.weights}
    pairs = zip(outputs, case.outputs, strict=False)
    renamed = {now: was for now, was in pairs if takes_pir() or was in inputs}
    return {name: renamed.get(name, name) for name in outputs}
