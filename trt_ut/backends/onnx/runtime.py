"""Paddle2ONNX, then ONNX Runtime on the CPU."""

from __future__ import annotations

import importlib.util
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.case import Arrays
from ..base import Backend, BackendInfo, DeclinedError, Engine, Job
from ..packages import Package, require
from ..paddle.limits import run_with_room
from ..paddle.model import widen
from .export import ABORT, REFUSAL, converter_version, export, paddle_names, takes_pir

_REMEDY = "Run: pip install onnx onnxruntime"
onnx, onnxruntime = Package("onnx", _REMEDY), Package("onnxruntime", _REMEDY)


def build_engine(job: Job, folder: Path) -> Engine:
    """Paddle2ONNX, then ONNX Runtime."""
    case = job.case
    model = export(job, folder, "onnxruntime")
    session = _session(model)
    if case.precision == "fp16":
        session = _session(_store_in_half(model))
    names = paddle_names([output.name for output in session.get_outputs()], case)
    used = {tensor.name for tensor in session.get_inputs()}

    def run(feed: Arrays) -> Arrays:
        arrays = session.run([*names], {k: v for k, v in widen(feed).items() if k in used})
        return {
            name: array.astype(np.float16)
            if job.output_dtypes.get(name) == "float16" and array.dtype == np.float32
            else array
            for name, array in zip(names.values(), arrays, strict=True)
        }

    return Engine(partial(run_with_room, case, run))


def _session(model: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:
        if "Could not find an implementation" in str(error):
            reason = "the model is valid, but ONNX Runtime has no kernel for its types"
            raise DeclinedError(reason, excused=True) from None
        raise


def _store_in_half(serialized: bytes) -> bytes:
    """Round to half after each node that computes floats from the inputs' floats or rows."""
    single, half = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16
    model = onnx.load_from_string(serialized)
    typed = onnx.shape_inference.infer_shapes(model).graph
    floats = {
        value.name
        for value in (*typed.input, *typed.value_info, *typed.output)
        if value.type.tensor_type.elem_type == single
    }
    data = {value.name for value in model.graph.input} & floats
    indices, nodes = {value.name for value in model.graph.input} - floats, []
    for node in model.graph.node:
        nodes.append(node)
        if indices.intersection(node.input) and node.op_type != "Shape":
            indices.update(set(node.output) - floats)
            if node.op_type == "Gather" and node.input[1] in indices:
                data.update({node.input[0]} - indices)  # a table of embeddings
        for position, name in enumerate(node.output if data.intersection(node.input) else ()):
            if name in floats:
                data.add(name)
                node.output[position] = f"{name}.single"
                cast = onnx.helper.make_node
                nodes.append(cast("Cast", [f"{name}.single"], [f"{name}.half"], to=half))
                nodes.append(cast("Cast", [f"{name}.half"], [name], to=single))
    graph = model.graph
    graph.CopyFrom(
        onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )
    return bytes(model.SerializeToString())


class OnnxRuntime(Backend):
    route = ("Paddle2ONNX", "ONNX Runtime")
    standalone_build = staticmethod(build_engine)
    refusal = REFUSAL
    _harmless_crash = ABORT
    _quick = True

    def start(self) -> BackendInfo:
        versions = {**converter_version(), "onnxruntime": onnxruntime.__version__}
        # Only fp16 needs it, and to import it would make each worker's start four times as long.
        if not importlib.util.find_spec("onnx"):
            require("onnx", _REMEDY)
        return BackendInfo(
            versions,
            notes=("On onnxruntime, fp16 means half storage with single-precision arithmetic.",),
            takes_pir=takes_pir(),
            refusal=self.refusal,
        )

    def build(self, job: Job, folder: Path) -> Engine:
        return build_engine(job, folder)
