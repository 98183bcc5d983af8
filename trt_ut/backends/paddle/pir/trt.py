"""Paddle 3's Python converters, then TensorRT."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import UnavailableError
from ...base import BackendInfo, Engine, Job
from ...gpus import visible_gpus
from ...packages import PIR_REMEDY, has_weak_typing, require
from ...timing import TimingCache
from ..model import core
from .engine import loaded_engine
from .network import NO_MARKER, PirNetwork, left_to_paddle

_ALLOWED_OUTSIDE = ("pd_op.tensorrt_engine", "pd_op.feed", "pd_op.data", "pd_op.fetch")
_OWN_TENSORRT = "Install the Python package of the TensorRT that this Paddle was built with."
_WITHOUT_A_GPU = "To judge the converters' networks without one, pass --backend pir-network."


def check_tensorrt(trt: Any) -> None:
    if not has_weak_typing(trt):
        raise UnavailableError(
            f"Paddle's driver needs the FP16 flag, which TensorRT {trt.__version__} lacks. "
            "Install a release from 8.5 to 10."
        )
    if trt.__version__.startswith("8.") and not np.__version__.startswith("1."):
        raise UnavailableError("TensorRT 8 misreads NumPy 2's arrays: pip install 'numpy<2'")


class PirTrt(PirNetwork):
    needs_gpu = True
    route = (*PirNetwork.route, "TensorRT")
    _builds = True
    _shares_bugs_of = ("pir-network",)

    def start(self) -> BackendInfo:
        if not (gpus := visible_gpus()):
            raise UnavailableError(f"The driver shows no GPU. {_WITHOUT_A_GPU} {PIR_REMEDY}")
        require("paddle", PIR_REMEDY)
        self._whole = any(core.get_trt_compile_version())
        trt = require("tensorrt", _OWN_TENSORRT if self._whole else PIR_REMEDY)
        check_tensorrt(trt)
        timing = TimingCache.chosen(self._scan_options, gpus[0].name, trt.__version__)
        info = self._load(trt, timing, PIR_REMEDY)
        return replace(
            info,
            versions={**info.versions, "tensorrt": trt.__version__},
            gpu=gpus[0].name,
            notes=() if self._whole else (NO_MARKER,),
        )

    def build(self, job: Job, folder: Path) -> Engine:
        if self._whole:
            return self._through_engine_op(job, folder)
        translation = self._whole_program(job)
        plan, outputs = self._driver.plan(translation, folder, self._conversion)
        return loaded_engine(plan, outputs, translation, job, folder)

    def _through_engine_op(self, job: Job, folder: Path) -> Engine:
        translation, place = self._translation(job), self._paddle.CUDAPlace(0)
        for op in translation.op_names:
            self._driver.has_converter(op)  # which raises if that is for another TensorRT
        for name, array in job.case.weights.items():
            translation.scope.var(name).get_tensor().set(array, place)
        program = self._driver.program(translation, folder, self._conversion)
        ops = [op.name() for op in program.global_block().ops]
        left = [op for op in ops if op.startswith("pd_op.") and op not in _ALLOWED_OUTSIDE]
        if left and not job.case.trial:
            raise left_to_paddle(job, f"{left[0]} was left to Paddle")
        executor = self._paddle.static.Executor(place)
        eliminated = _ALLOWED_OUTSIDE[0] not in ops
        return Engine(lambda feed: translation.run(feed, program, executor), eliminated=eliminated)
