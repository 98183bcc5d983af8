"""Paddle2ONNX, then TensorRT through Polygraphy."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from ...core.case import Arrays, Case
from ...core.errors import UnavailableError
from ...core.host_tensors import value_ranges
from ...core.program import Array
from ..base import WORKSPACE_BYTES, Backend, BackendInfo, DeclinedError, Engine, Job
from ..gpus import visible_gpus
from ..packages import TRT_REMEDY, Package, has_weak_typing, require
from ..timing import TimingCache
from .export import ABORT, REFUSAL, converter_version, export, paddle_names, takes_pir

trt = Package("tensorrt", TRT_REMEDY)
onnx = Package("onnx", TRT_REMEDY)
polygraphy = Package("polygraphy.backend.trt", TRT_REMEDY)
cuda = Package("polygraphy.cuda", TRT_REMEDY)


def build_engine(
    job: Job, folder: Path, timing_cache: Callable[[Any], Any] = nullcontext
) -> Engine:
    """Paddle2ONNX, then TensorRT."""
    case = job.case
    dtypes = {name: a.dtype.name for name, a in case.feeds[0].items()} | dict(job.output_dtypes)
    if "float64" in dtypes.values():
        raise DeclinedError("TensorRT has no float64", excused=True)
    model = export(job, folder, "tensorrt")
    builder, network, parser = polygraphy.network_from_onnx_bytes(model)
    declared = onnx.load_from_string(model).graph.output
    names = paddle_names([output.name for output in declared], case)
    dtypes |= {now: dtypes[was] for now, was in names.items() if was in dtypes}
    inputs = [network.get_input(index) for index in range(network.num_inputs)]
    for tensor in (*inputs, *(network.get_output(i) for i in range(network.num_outputs))):
        if dtypes.get(tensor.name) == "float16" and tensor.dtype == trt.float32:
            tensor.dtype = trt.float16
    host = {tensor.name for tensor in inputs if tensor.is_shape_tensor}
    if host.intersection(case.device_inputs):
        raise DeclinedError("TensorRT needs this device input on the host", excused=True)
    config = polygraphy.CreateConfig(
        fp16=case.precision == "fp16",
        profiles=[_profile(case, [tensor.name for tensor in inputs], host)],
        memory_pool_limits={trt.MemoryPoolType.WORKSPACE: WORKSPACE_BYTES},
    )(builder, network)
    with timing_cache(config):
        built = polygraphy.engine_from_network((builder, network, parser), config)
    long = {o.name for o in declared if o.type.tensor_type.elem_type == onnx.TensorProto.INT64}
    runners = [_Runner(built, case, names, long)]

    def reload() -> Callable[[Arrays], Arrays]:
        path = folder / "model.engine"
        path.write_bytes(polygraphy.bytes_from_engine(built))
        again = polygraphy.engine_from_bytes(path.read_bytes())
        runners.append(_Runner(again, case, names, long))
        return runners[-1].run

    def close() -> None:
        for runner in runners:
            runner.close()

    return Engine(runners[0].run, reload, runners[0].read_inputs, close=close)


def _profile(case: Case, names: list[str], host: set[str]) -> Any:
    profile = polygraphy.Profile()
    values = value_ranges(case)
    for name in names:
        span = case.ranges[name]
        if name not in host:
            profile.add(name, span.min, span.opt, span.max)
        elif name in values:
            profile.add(name, *(values[name][end] for end in ("min", "opt", "max")))
        else:
            reason = f"TensorRT needs {name} as a shape tensor, which it cannot be"
            raise DeclinedError(reason, excused=True)
    return profile


class OnnxTrt(Backend):
    needs_gpu = True
    route = ("Paddle2ONNX", "TensorRT's ONNX parser", "TensorRT")
    standalone_build = staticmethod(build_engine)
    refusal = rf"{REFUSAL}|In node \d+.*UNSUPPORTED_NODE.*|No importer registered for op.*"
    _harmless_crash = ABORT

    def start(self) -> BackendInfo:
        for package in (trt, onnx, polygraphy, cuda):
            require(package.module, TRT_REMEDY)
        logger = require("polygraphy.logger", TRT_REMEDY).G_LOGGER
        logger.module_severity = logger.ERROR
        gpus = visible_gpus()
        if not gpus:
            raise UnavailableError(f"The driver shows no GPU. {TRT_REMEDY}")
        # While one builder lives, TensorRT keeps its kernel library loaded for the others.
        self._builder = trt.Builder(polygraphy.get_trt_logger())
        self._timing = TimingCache.chosen(self._scan_options, gpus[0].name, trt.__version__)
        versions = {
            **converter_version(),
            "tensorrt": trt.__version__,
            "polygraphy": require("polygraphy", TRT_REMEDY).__version__,
        }
        return BackendInfo(
            versions,
            gpu=gpus[0].name,
            precisions=("fp32", "fp16") if has_weak_typing(trt) else ("fp32",),
            device_inputs=True,
            takes_pir=takes_pir(),
            refusal=self.refusal,
            refused_dtypes=("float64",),
        )

    def build(self, job: Job, folder: Path) -> Engine:
        return build_engine(job, folder, self._timing.used_by)


class _Runner:
    """Feeds one engine. Before release 10 TensorRT has no int64, so that is cast on the host."""

    def __init__(self, engine: Any, case: Case, names: dict[str, str], long: set[str]) -> None:
        self._case, self._names, self._long = case, names, long
        self._runner = polygraphy.TrtRunner(engine)
        self._runner.activate()
        metadata = self._runner.get_input_metadata(use_numpy_dtypes=True)
        self._dtypes = {name: entry.dtype for name, entry in metadata.items()}
        self._buffers = {
            name: cuda.DeviceArray(case.ranges[name].max, self._dtypes[name])
            for name in case.device_inputs
            if name in self._dtypes
        }

    def run(self, feed: Arrays) -> Arrays:
        inputs = {}
        for name, dtype in self._dtypes.items():
            inputs[name] = array = np.asarray(feed[name], dtype, order="C")
            if name in self._buffers:
                self._buffers[name].resize(array.shape)  # allocates only to grow
                inputs[name] = self._buffers[name].copy_from(array).view()
        return {
            self._names.get(name, name): np.array(array, np.int64 if name in self._long else None)
            for name, array in self._runner.infer(inputs).items()
        }

    def read_inputs(self) -> dict[str, Array]:
        first = self._case.feeds[0]
        return {k: buffer.numpy().astype(first[k].dtype) for k, buffer in self._buffers.items()}

    def close(self) -> None:
        self._runner.deactivate()
        for buffer in self._buffers.values():
            buffer.free()
