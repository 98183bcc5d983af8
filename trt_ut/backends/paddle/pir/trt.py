"""Paddle 3's Python converters, then TensorRT."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ....core.case import Arrays
from ....core.errors import UnavailableError
from ....core.pir import pir_ops
from ....core.program import Array
from ...base import Backend, BackendInfo, DeclinedError, Engine, Job
from ...gpus import visible_gpus
from ...packages import PIR_REMEDY, require
from ...timing import TimingCache
from ..model import framework
from .driver import Driver, engine_inputs
from .errors import BlockedError
from .source import PACKAGE, Marker, digest
from .translation import Translation, check_translation

_ALLOWED_OUTSIDE = ("pd_op.tensorrt_engine", "pd_op.feed", "pd_op.data", "pd_op.fetch")


class PirTrt(Backend):
    needs_gpu = True
    route = ("Paddle's translator to PIR", "Paddle's Python converter", "TensorRT")
    converter_packages = ("paddle",)
    _takes_pir = True

    @staticmethod
    def _workaround(passes: Sequence[str], op: str, outputs: Sequence[str]) -> str:
        names = [op] if op.startswith("pd_op.") else sorted(pir_ops(op))
        return f"trt_config.disable_ops = {names!r}"

    def start(self) -> BackendInfo:
        self._paddle = paddle = require("paddle", PIR_REMEDY)
        if not (gpus := visible_gpus()):
            raise UnavailableError(f"nvidia-smi shows no GPU. {PIR_REMEDY}")
        if paddle.__version__.startswith("2."):
            raise UnavailableError(f"Paddle {paddle.__version__} is too old. {PIR_REMEDY}")
        source = self._scan_options.paddle_source
        package = Path(source, PACKAGE) if source else Path(paddle.__file__).with_name("tensorrt")
        if not package.is_dir():
            raise UnavailableError(f"This Paddle has no converters of its own. {PIR_REMEDY}")
        tensorrt = require("tensorrt", PIR_REMEDY).__version__
        if tensorrt.startswith("8.") and not np.__version__.startswith("1."):
            raise UnavailableError("TensorRT 8 misreads NumPy 2's arrays: pip install 'numpy<2'")
        self._whole = any(framework().core.get_trt_compile_version())
        timing = TimingCache.chosen(self._scan_options, gpus[0].name, tensorrt)
        self._driver = Driver(require("tensorrt", PIR_REMEDY), package, timing)
        self._marker, self._reach = Marker(Path(source or package)), self._driver.reach
        return BackendInfo(
            {"paddle": paddle.__version__, "converters": digest(package), "tensorrt": tensorrt},
            gpu=gpus[0].name,
            notes=() if self._whole else (_NO_MARKER,),
            machine_fault=f"(?<={BlockedError.__name__}: ).*",
            converters=self._reach.converters(),
        )

    def _reached(self) -> dict[str, set[str]]:
        return self._reach.take()

    def build(self, job: Job, folder: Path) -> Engine:
        if any(not array.size for feed in job.case.feeds for array in feed.values()):
            raise DeclinedError("Paddle's engine op refuses an empty input", excused=True)
        translation = Translation(job, single=False)
        if self._whole:
            check_translation(job)
            return self._through_engine_op(translation, folder)
        for op in translation.op_names:
            if not self._driver.has_converter(op):
                raise DeclinedError(f"there is no converter for {op}", excused=True)
            if self._marker.refuses(op):
                raise DeclinedError(f"the marker pass never takes {op}", excused=True)
        check_translation(job)
        print(self._marker.remark(translation.op_names), file=sys.stderr)  # for a finding's log
        plan, outputs = self._driver.plan(translation, folder)
        runners = [_Runner(plan, translation, outputs, job)]

        def reload() -> Callable[[Arrays], Arrays]:
            (path := folder / "model.engine").write_bytes(plan)
            runners.append(_Runner(path.read_bytes(), translation, outputs, job))
            return runners[-1].run

        def close() -> None:
            for runner in runners:
                runner.close()

        return Engine(runners[0].run, reload, close=close)

    def _through_engine_op(self, translation: Translation, folder: Path) -> Engine:
        program = self._driver.program(translation, folder)
        ops = [op.name() for op in program.global_block().ops]
        left = [op for op in ops if op.startswith("pd_op.") and op not in _ALLOWED_OUTSIDE]
        if left or _ALLOWED_OUTSIDE[0] not in ops:
            reason = f"{left[0]} was left to Paddle" if left else "a pass eliminated the op"
            raise DeclinedError(reason, excused=True)
        return Engine(lambda feed: translation.run(feed, program, self._paddle.CUDAPlace(0)))


_NO_MARKER = (
    "This Paddle has no marker pass, so each op with a converter was converted. "
    "A finding's log says whether the marker would let its op through."
)


class _Runner:
    """Feeds a plan, and does at its edges what Paddle's engine op does."""

    def __init__(
        self, plan: bytes, translation: Translation, outputs: dict[str, str], job: Job
    ) -> None:
        polygraphy = require("polygraphy.backend.trt", PIR_REMEDY)
        self._runner: Any = polygraphy.TrtRunner(polygraphy.engine_from_bytes(plan))
        self._runner.activate()
        self._inputs, self._outputs = engine_inputs(translation), outputs
        self._dtypes = job.output_dtypes
        self._ranks = [len(value.shape) for value in translation.outputs]

    def run(self, feed: Arrays) -> Arrays:
        metadata = self._runner.get_input_metadata(use_numpy_dtypes=True)
        # This makes a scalar a vector, as the engine's input is.
        given = {
            k: np.ascontiguousarray(feed[self._inputs[k]], metadata[k].dtype) for k in metadata
        }
        results = self._runner.infer(given)
        return {
            name: at_the_edge(np.array(results[own]), rank, self._dtypes[name])
            for (name, own), rank in zip(self._outputs.items(), self._ranks, strict=True)
        }

    def close(self) -> None:
        self._runner.deactivate()


def at_the_edge(array: Array, rank: int, dtype: str) -> Array:
    """Trailing dims of 1 are dropped until the rank is the program's, and 32 bits are widened."""
    while array.ndim not in (0, rank) and array.shape[-1] == 1:
        array = array.reshape(array.shape[:-1])
    return array.astype(dtype) if array.dtype == dtype.replace("64", "32") else array
