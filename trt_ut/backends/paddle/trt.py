"""Paddle Inference's TensorRT subgraph engine."""

from __future__ import annotations

import json
import re
import signal
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.case import QUANTIZERS, USAGES, Arrays, Case
from ...core.errors import UnavailableError
from ...core.host_tensors import value_ranges
from ..base import WORKSPACE_BYTES, Backend, BackendInfo, DeclinedError, Engine, Job
from ..packages import TRT_REMEDY, require
from .calibration import TABLES, calibrate, read_ranges, unfit_range
from .model import build_model, core
from .passes import PASSES, unfused
from .predictor import (
    CANARY,
    Clones,
    DevicePredictor,
    Predictor,
    canary_is_right,
    gpu_kernel_fault,
    gpu_name,
    new_config,
    set_profile,
)
from .workaround import apply_trial, workaround

# TensorRT has neither type, so Paddle casts them at the engine's edge with a kernel of its own.
_CAST_AT_EDGE = ("int64", "float64")
# Paddle's naming of its plugins. NVIDIA's own end in _TRT, and have kernels for every card.
_PLUGIN_NAME = re.compile(
    rb"[a-z][a-z0-9_]{0,48}_(?:plugin|(?:partition|roll)_dynamic)[a-z0-9_]*"
    rb"|instance_norm|SpmmPluginDynamic"
)
_TENSORRTS_OWN = b"cask_plugin"  # in the names of its pooling and convolution kernels
_NO_RANGE = re.compile(r"Cannot get (\S+) min/max/opt shape")
# The last is from solve's plugin, which factors a matrix that a missing kernel never filled in.
_NO_KERNEL = r"no kernel image|cudaErrorNoKernelImage|invalid device function|singular U"
_NO_LIBRARY = r"Could not load library libcudnn[\w.]+\d"  # cuDNN loads its parts late, and aborts
# Paddle builds a dynamic engine anew for a clone, with a profile for each clone made so far.
_CLONES_A_WORKER = 6
_OLD_CONVERTERS = (
    "paddle-trt tests only the old converters, in C++. For this Paddle's Python converters, "
    "pass --backend pir-trt."
)
_NO_STATIC_MODE = "This Paddle has no static mode, so static cases got the profile of their feeds."


class _EmptyInputError(DeclinedError):
    def __init__(self) -> None:
        super().__init__("Paddle's engine op refuses an empty input", excused=True)


def build_engine(job: Job, folder: Path, lacks_kernels: bool = True) -> Engine:
    """Paddle Inference with TensorRT. Paddle may lack kernels of its own for this card."""
    case = job.case
    if case.usage == "calibrated":
        (folder := folder / TABLES).mkdir()
    predictor = _first_predictor(job, folder)
    ops = predictor.ops()
    engines = ops.count("tensorrt_engine")
    outside = [op for op in ops if op not in ("feed", "fetch", "tensorrt_engine")]
    # Each tensor that crosses has a copy outside, and an engine for its other copy.
    outside = [*(Counter(outside) - Counter(assign=len(job.crossing))).elements()]
    own_engines, nodes = max(engines - len(job.crossing), 0), (engines, len(ops) - engines)
    _check_converted(case, own_engines, outside)
    if not own_engines:
        return Engine(predictor.run, nodes=nodes, eliminated=True, outside=outside)
    if case.usage == "calibrated":
        calibrate(predictor, case, _NO_KERNEL if lacks_kernels else None)
        predictor = Predictor(_config(job, folder), case)
        if not _saved_engines(folder):
            raise RuntimeError("calibration left no table from which Paddle builds an engine")
    if case.device_inputs:
        predictor = DevicePredictor(_config(job, folder), case)  # loads the engine just saved
    if case.usage == "clones":
        return Engine(Clones(predictor, case).run, nodes=nodes, outside=outside)

    def reload() -> Callable[[Arrays], Arrays]:
        saved = _saved_engines(folder)
        again = type(predictor)(_config(job, folder), case)
        # Paddle silently builds anew, and saves again, if the engine does not load.
        if not saved or _saved_engines(folder) != saved:
            raise RuntimeError("the saved engine did not load, so Paddle built it again")
        return again.run

    return Engine(predictor.run, reload, predictor.read_inputs, nodes=nodes, outside=outside)


class PaddleTrt(Backend):
    needs_gpu = True
    route = ("Paddle's TensorRT converter", "Paddle's rewriting passes", "TensorRT")
    standalone_build = staticmethod(build_engine)
    # TensorRT's report of a failed build. Paddle holds no lock when it reads the null result.
    _harmless_crash = (signal.SIGSEGV, "::buildSerializedNetwork::")
    _workaround = staticmethod(workaround)
    _fault: str | None = None
    _refuses_empty = False
    _has_static_mode = True
    _clones = 0

    def start(self) -> BackendInfo:
        paddle = require("paddle", TRT_REMEDY)
        if not any(core.get_trt_compile_version()):
            raise UnavailableError(f"The installed Paddle was built without TensorRT. {TRT_REMEDY}")
        card = gpu_name()
        self._warm_up()
        self._has_static_mode = paddle.__version__.startswith("2.") or self._takes_any_batch()
        self._fault = fault = gpu_kernel_fault()
        notes = {
            f"{fault}: cases that need them are blocked.": fault,
            _OLD_CONVERTERS: Path(paddle.__file__).with_name("tensorrt").is_dir(),
            _NO_STATIC_MODE: not self._has_static_mode,
        }
        tensorrt = _tensorrt_version(*core.get_trt_runtime_version())
        device = core.get_device_properties(0)
        return BackendInfo(
            versions={
                "paddle": paddle.__version__,
                "tensorrt": tensorrt,
                "compute-capability": f"{device.major}.{device.minor}",
            },
            gpu=card,
            notes=tuple(note for note, holds in notes.items() if holds),
            precisions=("fp32", "fp16", "int8"),
            device_inputs=True,
            usages=tuple(USAGES),
            blocked_dtypes={d: self._needs_cast(d, "input") for d in _CAST_AT_EDGE if fault},
            machine_fault=f"{_NO_KERNEL}|{_NO_LIBRARY}" if fault else _NO_LIBRARY,
            passes=PASSES,
        )

    def _warm_up(self) -> None:
        """Build one engine, which pays for loading TensorRT and proves that it computes."""
        model, dtypes = build_model(CANARY, single=True)
        with tempfile.TemporaryDirectory() as folder:
            engine = self.build(Job(CANARY, model, model, dtypes), Path(folder))
            if not canary_is_right(engine.run(CANARY.feeds[0])):
                raise UnavailableError("TensorRT computes 2x + 1 wrongly on this GPU.")
            try:
                engine.run({name: array[:0] for name, array in CANARY.feeds[0].items()})
            except (DeclinedError, ValueError) as error:
                self._refuses_empty = isinstance(error, _EmptyInputError)

    def _takes_any_batch(self) -> bool:
        """Whether an engine without a profile does. A source build's version does not tell."""
        feeds = [{"x": CANARY.feeds[0]["x"].repeat(batch, 0)} for batch in (1, 3)]
        case = replace(CANARY, feeds=feeds)
        model, dtypes = build_model(case, single=True)
        with tempfile.TemporaryDirectory() as folder:
            try:
                run = self.build(Job(case, model, model, dtypes), Path(folder)).run
                return all(np.array_equal(run(feed)["y"], feed["x"] * 2 + 1) for feed in feeds)
            except (DeclinedError, ValueError, RuntimeError, OSError):
                return False

    def build(self, job: Job, folder: Path) -> Engine:
        if not self._has_static_mode:
            job = replace(job, case=replace(job.case, profile=job.case.ranges))
        if job.crossing:
            job = replace(job, case=replace(job.case, profile={**job.case.ranges, **job.crossing}))
        case = job.case
        if case.precision != "int8" and any(op.type in QUANTIZERS for op in case.ops):
            raise DeclinedError("TensorRT takes quantize ops in int8 only", excused=True)
        if self._refuses_empty and any(not a.size for feed in case.feeds for a in feed.values()):
            raise _EmptyInputError  # which saves the build
        engine = build_engine(job, folder, lacks_kernels=bool(self._fault))
        engine.run = _declining(engine.run)
        if reload := engine.reload:
            engine.reload = lambda: _declining(reload())
        if case.usage == "clones":
            self._clones += 1
            engine.wears_out = self._clones >= _CLONES_A_WORKER
        if case.usage == "calibrated":
            folder /= TABLES
        if job.largest and (unfit := unfit_range(read_ranges(folder), job)):
            engine.blocked = dict.fromkeys(case.outputs, unfit)
        engine.unproven = "" if engine.eliminated else unfused(job, folder)
        if self._fault:
            self._block(engine, job, _paddle_plugins(folder))
        return engine

    def _block(self, engine: Engine, job: Job, plugins: list[str]) -> None:
        reason, outside = None, engine.outside
        if wide := [a.dtype.name for a in job.case.feeds[0].values() if a.dtype in _CAST_AT_EDGE]:
            reason, engine.runnable = self._needs_cast(wide[0], "input"), False
        elif outside:
            reason, engine.runnable = f"{outside[0]} runs outside the engine; {self._fault}", False
        elif plugins:
            reason = f"the engine holds Paddle's plugin {plugins[0]}; {self._fault}"
        for name, dtype in job.output_dtypes.items():
            if reason or dtype in _CAST_AT_EDGE:
                engine.blocked[name] = reason or self._needs_cast(dtype, "output")

    def _needs_cast(self, dtype: str, side: str) -> str:
        return f"Paddle casts the {dtype} {side} on the GPU; {self._fault}"


def _tensorrt_version(major: int, minor: int, patch: int) -> str:
    """Paddle reads the library's number as major * 1000, but from release 10 it is * 10000."""
    if major >= 100:
        major, minor = divmod(major * 10 + minor, 100)
    return f"{major}.{minor}.{patch}"


def _first_predictor(job: Job, folder: Path) -> Predictor:
    try:
        return Predictor(_config(job, folder), job.case)
    except ValueError as error:
        # An op left outside splits the program, and the profile has no entry for its output.
        missing = _NO_RANGE.search(str(error))
        if not missing or missing[1] in job.case.feeds[0]:
            raise
        if job.case.trial and job.case.trial.splits:
            reason = f"an engine reads {missing[1]}, for which Paddle collected no shape range"
            raise DeclinedError(reason) from None
        makers = (op.type for op in job.case.ops if missing[1] in op.output_names)
        left = next(makers, "an op that a pass made")
        raise DeclinedError(f"{left} was left to Paddle") from None


def _check_converted(case: Case, engines: int, outside: list[str]) -> None:
    helpers = {op.type for op in case.ops} - {case.ops[case.subject].type}
    own = [op for op in outside if op not in helpers]
    left = own or (outside if case.is_chain else [])
    if left and not (engines and (case.expected_nodes or case.trial)):
        nodes = (engines, len(outside) + len(case.feeds[0]) + len(case.outputs))
        raise DeclinedError(f"{left[0]} was left to Paddle", excused=not own, nodes=nodes)


def _declining(run: Callable[[Arrays], Arrays]) -> Callable[[Arrays], Arrays]:
    def run_or_decline(feed: Arrays) -> Arrays:
        try:
            return run(feed)
        except ValueError as error:
            # Paddle's engine op refuses these inputs by design.
            if "has different batchsize" in str(error):
                reason = "static mode refuses inputs whose first dims differ"
                raise DeclinedError(reason, excused=True) from None
            if "have >0 elements" in str(error):
                raise _EmptyInputError from None
            raise

    return run_or_decline


def _config(job: Job, folder: Path) -> Any:
    case = job.case
    calibrated = case.usage == "calibrated"
    config = new_config(job.model, gpu=True, folder=folder.parent if calibrated else None)
    modes = type(config).Precision
    precisions = {"fp32": modes.Float32, "fp16": modes.Half, "int8": modes.Int8}
    config.set_optim_cache_dir(str(folder))
    config.enable_tensorrt_engine(
        workspace_size=WORKSPACE_BYTES,
        max_batch_size=case.batch_limit,
        min_subgraph_size=0,
        precision_mode=precisions[case.precision],
        use_static=True,
        use_calib_mode=calibrated,
    )
    if job.crossing:
        config.exp_disable_tensorrt_ops(list(job.crossing))
    if any(op.type == "dequantize_linear" for op in case.ops):
        config.enable_tensorrt_explicit_quantization()
    if case.passes is not None:
        for name in set(PASSES).difference(case.passes):
            config.delete_pass(name)
    if case.dynamic and value_ranges(case):
        path = folder / "shape_ranges.pbtxt"
        path.write_text(_shape_range_text(case), encoding="utf-8")
        config.enable_tuned_tensorrt_dynamic_shape(str(path), False)
    if case.dynamic and not value_ranges(case):
        set_profile(config, case)
    if case.trial:
        apply_trial(config, job, folder)
    return config


def _shape_range_text(case: Case) -> str:
    """A `ShapeRangeInfos` message: the only way to give Paddle the ranges of shape tensors."""
    entries, values = [], value_ranges(case)
    for name, span in case.ranges.items():
        fields = [f"name: {json.dumps(name, ensure_ascii=False)}"]
        for end in ("min", "opt", "max"):
            fields += [f"{end}_shape: {size}" for size in getattr(span, end)]
            fields += [f"{end}_value: {value}" for value in values.get(name, {}).get(end, ())]
        entries.append(f"shape_range_info {{ {' '.join(fields)} }}\n")
    return "".join(entries)


def _saved_engines(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("trt_serialized_*")}


def _paddle_plugins(folder: Path) -> list[str]:
    """A serialized engine holds the names of its plugins."""
    saved = b"".join((folder / name).read_bytes() for name in _saved_engines(folder))
    return [name.decode() for name in _PLUGIN_NAME.findall(saved) if _TENSORRTS_OWN not in name]
