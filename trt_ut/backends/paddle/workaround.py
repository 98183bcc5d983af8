"""Workarounds in the configuration of Paddle's predictor."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...core.case import Case
from ...core.wiring import results_of
from ..base import Change, Job
from .model import paddle
from .passes import dropping
from .predictor import Predictor, new_config

_KEEP_IN_FLOAT = "paddle.inference.InternalUtils.disable_tensorrt_half_ops"
_NEEDS_RANGES = "with ranges from collect_shape_range_info"


def workaround(model: Case, change: Change) -> list[str]:
    """Paddle knows an op by an output's name."""
    outside, in_float = (
        [results_of(model.ops[index])[0] for index in ops]
        for ops in (change.outside, change.in_float)
    )
    lines = {
        f"config.exp_disable_tensorrt_ops({outside!r})  # {_NEEDS_RANGES}": outside,
        f"{_KEEP_IN_FLOAT}(config, set({in_float!r}))": in_float,
    }
    return dropping(model, change) + [line for line, ops in lines.items() if ops]


def apply_trial(config: Any, job: Job, folder: Path) -> None:
    """An engine that follows an op of Paddle's needs its inputs' ranges, which Paddle collects."""
    assert job.case.trial
    exec(job.case.trial.lines, {"config": config, "paddle": paddle})
    if job.case.trial.splits:
        path = folder / "collected.pbtxt"
        if not path.exists():
            _collect_ranges(job, path)
        config.enable_tuned_tensorrt_dynamic_shape(str(path), False)


def _collect_ranges(job: Job, path: Path) -> None:
    config = new_config(job.single, gpu=False)
    config.collect_shape_range_info(str(path))
    predictor = Predictor(config, job.case)
    for feed in job.case.feeds:
        predictor.execute(feed)
    predictor.close()  # which writes the file
