"""In place of Paddle's engine op, what runs an engine. Scripts copy this."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....core.case import Arrays
from ....core.errors import UnavailableError
from ....core.program import Array
from ...base import Engine, Job
from ...packages import PIR_REMEDY, require
from ..model import paddle
from .plain_driver import PlainDriver, engine_inputs
from .source import PACKAGE
from .translation import Translation


def build_engine(job: Job, folder: Path) -> Engine:
    """With the converters of the source that PADDLE_SOURCE names, or else with Paddle's own."""
    source = os.environ.get("PADDLE_SOURCE")
    package = Path(source, PACKAGE) if source else Path(paddle.__file__).with_name("tensorrt")
    if not package.is_dir():
        raise SystemExit(f"Not run: {package} is missing. Set PADDLE_SOURCE to Paddle 3's source.")
    translation = Translation(job, single=False)
    try:
        driver = PlainDriver(require("tensorrt", PIR_REMEDY), package)
    except UnavailableError as error:
        raise SystemExit(f"Not run: {error}") from None
    plan, outputs = driver.engine(translation)
    return loaded_engine(plan, outputs, translation, job, folder)


def loaded_engine(
    plan: bytes, outputs: Mapping[str, str], translation: Translation, job: Job, folder: Path
) -> Engine:
    polygraphy = require("polygraphy.backend.trt", PIR_REMEDY)
    inputs, runners = engine_inputs(translation), contextlib.ExitStack()

    def load(serialized: bytes) -> Callable[[Arrays], Arrays]:
        engine = polygraphy.engine_from_bytes(serialized)
        runner = runners.enter_context(polygraphy.TrtRunner(engine))
        wanted = runner.get_input_metadata(use_numpy_dtypes=True)

        def run(feed: Arrays) -> Arrays:
            given = {own: admitted(feed[inputs[own]], wanted[own].dtype) for own in wanted}
            results = runner.infer(given)
            return {name: np.array(results[own]) for name, own in outputs.items()}

        return at_the_edges(run, translation, job)

    def reload() -> Callable[[Arrays], Arrays]:
        (path := folder / "model.engine").write_bytes(plan)
        return load(path.read_bytes())

    return Engine(load(plan), reload, close=runners.close)


def at_the_edges(
    run: Callable[[Arrays], Arrays], translation: Translation, job: Job
) -> Callable[[Arrays], Arrays]:
    """Around a network or an engine, what Paddle's engine op does: a scalar becomes a vector."""
    ends = {
        name: partial(at_the_edge, rank=len(value.shape), dtype=job.output_dtypes[name])
        for name, value in zip(job.case.outputs, translation.outputs, strict=True)
    }

    def run_as_paddle_does(feed: Arrays) -> Arrays:
        outputs = run({name: np.ascontiguousarray(array) for name, array in feed.items()})
        return {name: end(outputs[name]) for name, end in ends.items()}

    return run_as_paddle_does


def admitted(array: Array, dtype: Any) -> Array:
    """The engine op narrows 64 bits to 32, and takes an input in no other dtype than its own."""
    if np.dtype(dtype).name not in (array.dtype.name, array.dtype.name.replace("64", "32")):
        raise TypeError(f"the engine takes an input of {array.dtype} as {np.dtype(dtype)}")
    return array.astype(dtype, copy=False)


def at_the_edge(array: Array, rank: int, dtype: str) -> Array:
    """Trailing dims of 1 are dropped until the rank is the program's, and 32 bits are widened."""
    while array.ndim not in (0, rank) and array.shape[-1] == 1:
        array = array.reshape(array.shape[:-1])
    return array.astype(dtype) if array.dtype == dtype.replace("64", "32") else array
