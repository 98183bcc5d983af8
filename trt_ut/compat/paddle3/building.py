"""A program that Paddle's own functions build, read as any saved model is."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...backends.paddle.model import core, paddle
from ...backends.paddle.pir.importer import read_pir_model
from ...backends.paddle.pir.program import signature_of
from ...core.program import OpConfig
from ...core.saved import ModelFiles, SavedModel

#: Gives the program, the one that sets its weights, and its outputs.
Build = Callable[[], tuple[Any, Any, Any]]


def built_model(build: Build) -> SavedModel:
    with (
        paddle.pir_utils.IrGuard(),
        paddle.utils.unique_name.guard(),
        tempfile.TemporaryDirectory() as folder,
    ):
        program, startup, outputs = build()
        with paddle.static.program_guard(program):
            paddle.static.data("trt_ut_unused", [1])  # a model must have an input
            for column, value in enumerate(_flat(outputs)):
                paddle._C_ops.fetch(value, f"output_{column}", column)
        path = Path(folder, "program.json")
        core.serialize_pir_program(program, str(path), True, False, False)
        model = read_pir_model(ModelFiles(path, _saved_weights(program, startup, Path(folder))))
        return replace(model, weights={name: np.array(a) for name, a in model.weights.items()})


def _flat(outputs: Any) -> Iterator[Any]:
    if isinstance(outputs, list | tuple):
        for each in outputs:
            yield from _flat(each)
    elif outputs is not None:
        yield outputs


def _saved_weights(program: Any, startup: Any, folder: Path) -> Path | None:
    if not (names := sorted(each.name for each in program.global_block().all_parameters())):
        return None
    paddle.static.Executor(paddle.CPUPlace()).run(startup)
    tensors = [paddle.static.global_scope().var(name).get_tensor() for name in names]
    core.save_combine_func(tensors, names, str(folder / "weights"), True, False, False)
    return folder / "weights"


def with_half_for_double(model: SavedModel) -> SavedModel:
    """A CPU build refuses to add most ops in float16, so such a program is built in float64."""
    return replace(
        model,
        ops=[*map(_op_in_half, model.ops)],
        weights={name: a.astype(_half(a.dtype.name)) for name, a in model.weights.items()},
        dtypes={name: _half(dtype) for name, dtype in model.dtypes.items()},
    )


def _half(dtype: str) -> str:
    return "float16" if dtype == "float64" else dtype


def _op_in_half(op: OpConfig) -> OpConfig:
    signature = signature_of(op)
    results = [
        replace(result, tensors=[(_half(dtype), shape) for dtype, shape in result.tensors])
        for result in signature.results
    ]
    dtypes = {k: _half(op.attrs[k]) for k, kind in signature.attributes.items() if kind == "dtype"}
    return replace(op, attrs=op.attrs | dtypes, signature=replace(signature, results=results))
