"""What in-tree modules need of the real Paddle, asked of a worker that sees no GPU."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from ..backends.base import Job
from ..backends.paddle.reference import BUILT_WITH_TENSORRT
from ..core.case import Arrays, Case
from ..core.errors import UnavailableError, UsageError
from ..execute.executor import Executor, drawing_reference
from ..workers.serve import REFERENCE

VERSION_VARIABLE = "TRT_UT_TENSORRT_VERSION"
_WITHOUT_TENSORRT = "8.5.3"  # that of the `trt` extra, so that both installs get the same cases
T = TypeVar("T")


class WorkerLostError(UsageError):
    """What the worker ran has ended it, or has hung."""


def tensorrt_version() -> tuple[int, ...]:
    text = os.environ.get(VERSION_VARIABLE) or _compiled_version()
    if not re.fullmatch(r"[0-9]+(\.[0-9]+){2,3}(\.post[0-9]+)?", text):
        raise UsageError(f"{VERSION_VARIABLE}={text!r}: give a version such as 8.6.1")
    return tuple(map(int, text.split(".")[:3]))


@cache
def _compiled_version() -> str:
    with Executor() as executor:
        return executor.info(REFERENCE).versions.get(BUILT_WITH_TENSORRT, _WITHOUT_TENSORRT)


def native_job(case: Case) -> Job:
    prepared = drawing_reference().prepare(case, magnitudes=False)
    if not prepared.job:
        raise UsageError(f"native Paddle rejects the case: {prepared.detail}")
    return prepared.job


def native_outputs(case: Case) -> Arrays | None:
    """Native Paddle's outputs for the first feed, or None if it rejects the case."""
    prepared = drawing_reference().prepare(case, magnitudes=False)
    return prepared.expected[0] if prepared.job else None


def with_paddle(function: Callable[..., T], *arguments: Any, timeout: float) -> T:
    """Calls a top-level function of trt_ut in the worker."""
    pool = drawing_reference().pool(REFERENCE)
    reply = pool.call("apply", function, arguments, timeout=timeout)
    if reply.lost:
        ending = f"died of {reply.death}" if reply.death else f"gave no answer in {timeout:g} s"
        raise WorkerLostError(f"native Paddle {ending}")
    if error := reply.error:
        raise (UnavailableError if error.kind is UnavailableError else UsageError)(error.message)
    result: T = reply.value
    return result
