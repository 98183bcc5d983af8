"""`model`: check a saved model, and cut each fault down to a bug report."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..backends.gpus import visible_gpus
from ..core.errors import UsageError
from ..core.options import Options
from ..core.saved import model_files
from ..report.terminal import Terminal
from ..run import run as run_targets
from ..targets.model import ModelTarget
from ..workers.machine import auto_processes, share_of_machine
from .scan import DEFAULT_REPORT

_TIMEOUT = 3600.0  # the reference runs a model eleven times a feed, on one core


def run(options: Options, given: Namespace) -> int:
    if "int8" in options.precision:
        raise UsageError("--precision int8: a model is checked in fp32 or fp16")
    try:
        files = model_files(Path(given.path).expanduser())
    except OSError as error:
        raise UsageError(f"{given.path}: {error.strerror}") from None
    timeout = options.timeout if given.timeout else _TIMEOUT
    options = replace(options, report=options.report or DEFAULT_REPORT, timeout=timeout)
    lanes = given.processes or share_of_machine(allowed=auto_processes(visible_gpus())).lanes
    terminal = Terminal()
    model = ModelTarget(files, given.shape, given.input, given.harvest, terminal, lanes)
    return run_targets([model], options, terminal).exit_code()
