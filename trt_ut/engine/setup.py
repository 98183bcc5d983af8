"""Checks that come before a run's first worker starts."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from ..backends.paddle.pir.source import checked_source, is_source
from ..bugs.baseline import folder_in_force
from ..core.errors import UsageError
from ..core.options import Options
from ..workers.git import source_at
from ..workers.install import base_install, base_python


def settled(options: Options) -> Options:
    """With each path checked, and named so that any process finds it."""
    source = options.paddle_source and checked_source(options.paddle_source)
    return replace(
        options,
        paddle_source=source,
        timing_cache=options.timing_cache and os.path.abspath(options.timing_cache),
        against=options.against and _base(options.against, source),
        baseline=folder_in_force(options),
    )


def _base(given: str, source: str | None) -> str:
    if is_source(Path(given).expanduser()):
        if not source:
            raise UsageError(f"--against {given}: beside a source folder, give --paddle-source too")
        return checked_source(given)
    try:
        python = base_python(given)
    except UsageError:
        if not source:
            raise
        return source_at(source, given)
    if source:  # a revision comes first: some machines have a program called HEAD
        with contextlib.suppress(UsageError):
            return source_at(source, given)
    base_install(python)
    return python
