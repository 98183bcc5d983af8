"""Paddle 3's Python converters, judged by the network that they make."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....core.case import Arrays
from ....core.errors import UnavailableError
from ....core.pir import pir_ops
from ....core.saved import page_out
from ....network.rtx import as_tensorrt_8
from ...base import Backend, BackendInfo, BlockedError, DeclinedError, Engine, Job
from ...packages import RTX_REMEDY, require
from ...screening import NO_ENGINE, evaluated, tensorrt_rtx
from ...timing import TimingCache
from ..model import build_model
from ..predictor import CANARY
from .driver import Driver
from .engine import admitted, at_the_edges, build_engine
from .marker import Marker
from .source import PACKAGE, digest, is_source
from .translation import Translation, check_translation
from .workaround import workaround

NO_MARKER = (
    "This Paddle has no marker pass, so each op with a converter was converted, "
    "whatever conditions the marker has for it."
)


class PirNetwork(Backend):
    route: tuple[str, ...] = ("Paddle's translator to PIR", "Paddle's Python converter")
    standalone_build = staticmethod(build_engine)
    _of_source = _loads_tensorrt = True
    _screens, _builds = True, False
    _shares_bugs_of: tuple[str, ...] = ("pir-trt",)
    _check_route = staticmethod(check_translation)
    _workaround = staticmethod(workaround)

    def start(self) -> BackendInfo:
        rtx = tensorrt_rtx()
        sys.modules["tensorrt"] = trt = as_tensorrt_8(rtx)
        info = self._load(trt, TimingCache(None), RTX_REMEDY)
        return replace(
            info,
            versions={**info.versions, "tensorrt_rtx": rtx.__version__},
            notes=(NO_ENGINE.format("pir-network"), NO_MARKER),
        )

    def _load(self, trt: Any, timing: TimingCache, remedy: str) -> BackendInfo:
        self._paddle = paddle = require("paddle", remedy)
        if paddle.__version__.startswith("2."):
            raise UnavailableError(f"Paddle {paddle.__version__} is too old. {remedy}")
        source = self._scan_options.paddle_source
        package = Path(source, PACKAGE) if source else Path(paddle.__file__).with_name("tensorrt")
        if not package.is_dir():
            raise UnavailableError(f"This Paddle has no converters of its own. {remedy}")
        against = Path(self._scan_options.against or "/")
        base = against / PACKAGE if is_source(against) else None
        self._driver, self._marker = Driver(trt, package, timing), Marker(Path(source or package))
        return BackendInfo(
            {"paddle": paddle.__version__, "converters": digest(package)},
            takes_pir=True,
            usages=("unfolded",),
            early_passes=tuple(self._driver.passes),
            converters=self._driver.reach.converters(base),
            refused_dtypes=("float64",) * self._refuses("float64"),
        )

    def _refuses(self, dtype: str) -> bool:
        """Whether the driver declines any input of this dtype, which a later source may take."""
        feed = {name: array.astype(dtype) for name, array in CANARY.feeds[0].items()}
        model, dtypes = build_model(case := replace(CANARY, feeds=[feed]), single=False)
        with tempfile.TemporaryDirectory() as folder:
            try:
                translation = Translation(Job(case, model, model, dtypes), single=False)
                self._driver.network(translation, Path(folder), self._conversion)
            except Exception as error:
                return isinstance(error, DeclinedError)
        return False

    def build(self, job: Job, folder: Path) -> Engine:
        return self._screen(job, folder)

    def _screen(self, job: Job, folder: Path) -> Engine:
        translation = self._whole_program(job)
        network = self._driver.network(translation, folder, self._conversion)
        evaluate = evaluated(network, self._conversion)
        dtypes = {name: network.tensors[tensor].dtype for name, tensor in network.inputs.items()}

        def run(feed: Arrays) -> Arrays:
            return evaluate({name: admitted(feed[name], dtype) for name, dtype in dtypes.items()})

        return Engine(at_the_edges(run, translation, job))

    def _translation(self, job: Job) -> Translation:
        if any(not array.size for feed in job.case.feeds for array in feed.values()):
            raise DeclinedError("Paddle's engine op refuses an empty input", excused=True)
        translation = Translation(job, single=False)
        page_out()  # it has its own copy
        names, own = translation.op_names, pir_ops(job.case.op.type)
        subject = [op for op in names if op in own] or names
        self._conversion.marker = self._marker.rule(subject[-1]) if subject else None
        return translation

    def _whole_program(self, job: Job) -> Translation:
        """For want of the marker pass: one in which each op has a converter."""
        if job.case.trial and job.case.trial.splits:
            raise BlockedError("only a Paddle built with TensorRT runs ops beside an engine")
        translation = self._translation(job)
        for op in translation.op_names:
            if not self._driver.has_converter(op):
                raise left_to_paddle(job, f"there is no converter for {op}")
            if self._marker.refuses(op):
                raise left_to_paddle(job, f"the marker pass never takes {op}")
        return translation


def left_to_paddle(job: Job, reason: str) -> DeclinedError:
    """A legacy module's `must_convert` speaks of the converters in C++, and so not of these."""
    return DeclinedError(reason, excused=not job.case.is_pir)
