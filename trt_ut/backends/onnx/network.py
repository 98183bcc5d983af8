"""Paddle2ONNX, then TensorRT's ONNX parser. The network is evaluated, and no engine is built."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...core.case import Arrays
from ...network.data import UnsupportedError
from ...network.logger import logger
from ...network.read import read
from ..base import Backend, BackendInfo, DeclinedError, Engine, Job
from ..screening import NO_ENGINE, evaluated, tensorrt_rtx
from .export import ABORT, REFUSAL, converter_version, export, paddle_names, takes_pir

_TAKES_NO_SUCH_NODE = ("UNSUPPORTED_NODE", "UNSUPPORTED_GRAPH")


class OnnxNetwork(Backend):
    route = ("Paddle2ONNX", "TensorRT's ONNX parser")
    _screens, _builds = True, False
    _harmless_crash = ABORT
    _shares_bugs_of = ("onnxruntime", "onnx-trt")

    def start(self) -> BackendInfo:
        self._trt = trt = tensorrt_rtx()
        self._builder = trt.Builder(logger(trt))
        return BackendInfo(
            {**converter_version(), "tensorrt_rtx": trt.__version__},
            notes=(NO_ENGINE.format("onnx-network"),),
            precisions=("fp32",),  # half is a flag of the builder, and changes no layer
            takes_pir=takes_pir(),
            refusal=REFUSAL,
            refused_dtypes=("float64",),
        )

    def build(self, job: Job, folder: Path) -> Engine:
        if "float64" in job.output_dtypes.values():
            raise DeclinedError("TensorRT has no float64", excused=True)
        model, trt = export(job, folder, "tensorrt"), self._trt
        logger(trt).errors.clear()
        parser = trt.OnnxParser(network := self._builder.create_network(0), logger(trt))
        if not parser.parse(model):
            error = parser.get_error(0)
            if "plugin" in error.desc().lower():
                raise UnsupportedError("a plugin, of which TensorRT-RTX has none")
            if error.code().name.startswith(_TAKES_NO_SUCH_NODE):
                reason = f"TensorRT's parser does not take this {error.node_operator()}"
                raise DeclinedError(reason, excused=True)
            raise RuntimeError(next(iter(logger(trt).errors), error.desc()))
        evaluate = evaluated(read(trt, network), self._conversion)

        def run(feed: Arrays) -> Arrays:
            arrays = evaluate(feed)
            outputs = {was: arrays[now] for now, was in paddle_names(arrays, job.case).items()}
            halves = [name for name in outputs if job.output_dtypes.get(name) == "float16"]
            return {**outputs, **{name: outputs[name].astype(np.float16) for name in halves}}

        return Engine(run)
