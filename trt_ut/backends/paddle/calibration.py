"""INT8 by calibration: Paddle's first predictor writes a table of ranges, and the next builds."""

from __future__ import annotations

import re
import signal
import struct
from pathlib import Path

import numpy as np

from ...core.case import Case
from ...oracle.tolerances import CALIBRATED_ERROR
from ..base import Job
from .predictor import Predictor

#: Paddle writes the table to this folder beside the model's files, whatever the config says.
TABLES = "_opt_cache"
# TensorRT's calibrator cuts off the largest values that it sees, so it sees larger ones than run.
MARGIN = 2


def calibrate(predictor: Predictor, case: Case, harmless: str | None) -> None:
    """Run each feed, at the first one's shapes as TensorRT wants, and close the predictor.

    Paddle also runs the ops natively, after TensorRT has its copy of a feed. Nothing reads their
    results, so an error that matches `harmless` changes nothing.
    """
    # TensorRT builds on another thread, where a handler of the worker's would wait for ever.
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    first = case.feeds[0]
    try:
        for feed in case.feeds:
            floats = {name: a for name, a in feed.items() if a.dtype.kind == "f"}
            batch = {name: np.resize(a * MARGIN, first[name].shape) for name, a in floats.items()}
            try:
                predictor.execute({**first, **batch})
            except Exception as error:
                if not (harmless and re.search(harmless, str(error))):
                    raise
    finally:
        predictor.close()  # which writes the table


def read_ranges(folder: Path) -> dict[str, float]:
    """By tensor. After its first line, a table has a name and a float's bits on each."""
    tables = (path.read_text().splitlines()[1:] for path in folder.glob("trt_calib_*"))
    rows = (line.rpartition(": ") for lines in tables for line in lines if line)
    return {
        name: 127 * struct.unpack("<f", int(bits, 16).to_bytes(4, "little"))[0]
        for name, _, bits in rows
    }


def unfit_range(ranges: dict[str, float], job: Job) -> str | None:
    """Why the allowance does not hold for these ranges, if it does not: TensorRT chose them."""
    case = job.case
    for name, largest in job.largest.items():
        if name in case.weights:  # it has a range only if it is a layer's input
            own = [each for entry, each in ranges.items() if "[Constant]" in entry]
        elif name in ranges:
            own = [ranges[name]]
        else:  # Paddle adds a number to an output's name
            own = [each for entry, each in ranges.items() if entry.startswith(name)] or [0]
        error = CALIBRATED_ERROR * largest
        if any(largest - each > error or each / 254 > error for each in own):
            return f"the range that TensorRT calibrated does not fit the values of {name}"
    return None
