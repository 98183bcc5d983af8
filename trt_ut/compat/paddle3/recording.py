"""Runs a file's test classes in a worker, with the real Paddle and a stand-in for their base."""

from __future__ import annotations

import contextlib
import re
import traceback
import types
import unittest
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ...authoring.mistakes import describe_error
from ...backends.paddle.model import core, paddle
from ...core.case import Case
from ...core.errors import UnavailableError, UsageError
from ...core.schema import FieldError
from ...generate.feeds import stable_seed
from ..detect import PADDLE_3_BASE
from ..loading import run_method, seeded, stand_in, standing_in
from . import base_test
from .base_test import Checks, TensorRTBaseTest


@dataclass
class Recorded:
    """A test class, or a file that has none."""

    name: str
    cases: list[Case] = field(default_factory=list)
    #: Why checks give no case.
    reasons: list[str] = field(default_factory=list)
    error: str = ""


def class_names(path: Path, text: bytes) -> list[str] | Recorded:
    """Or else what became of a file that does not load. `text` is its source."""
    if not hasattr(core, "serialize_pir_program"):
        raise UnavailableError(f"{path.name} needs Paddle 3, and this is {paddle.__version__}")
    with _noting(path, failed := Recorded("module")):
        return list(_classes(path, text))
    return failed


def record_class(path: Path, text: bytes, name: str, seed: int) -> Recorded:
    recorded, checks, owner = Recorded(name), Checks(), _classes(path, text)[name]
    methods = unittest.TestLoader().getTestCaseNames(owner)
    for method in methods:
        checks.origin = f"{path.name}::{name}::{method}"
        own_seed = stable_seed(seed, checks.origin)
        with _noting(path, recorded), _as_in_paddle_3(path), seeded(own_seed):
            paddle.seed(own_seed % 2**31)
            test = owner(method)
            test.trt_ut_checks = checks
            recorded.reasons += run_method(test)
    recorded.cases = checks.cases
    if checks.of_marker:
        recorded.reasons.append("check_marker asks the marker pass, which trt_ut does not run")
    if not (recorded.cases or recorded.reasons or recorded.error):
        recorded.reasons.append("it makes no check" if methods else "it has no test method")
    return recorded


@lru_cache(1)
def _classes(path: Path, text: bytes) -> dict[str, type[TensorRTBaseTest]]:
    """Without those that only serve others as a base."""
    module = types.ModuleType(path.stem)
    module.__file__ = str(path)
    with _as_in_paddle_3(path, module), seeded(stable_seed(path.name)):
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    own = {
        name: owner
        for name, owner in vars(module).items()
        if isinstance(owner, type)
        and issubclass(owner, TensorRTBaseTest)
        and owner.__module__ == module.__name__
    }
    tests = unittest.TestLoader().getTestCaseNames
    return {name: each for name, each in own.items() if tests(each) or not each.__subclasses__()}


@contextlib.contextmanager
def _as_in_paddle_3(path: Path, *more: types.ModuleType) -> Iterator[None]:
    """A worker has PIR switched off, while a test starts with it on, and in dynamic mode."""
    modules = (stand_in(PADDLE_3_BASE, base_test), *more)
    with standing_in(path.parent, *modules), paddle.pir_utils.IrGuard():
        paddle.disable_static()
        yield


@contextlib.contextmanager
def _noting(path: Path, recorded: Recorded) -> Iterator[None]:
    """What no case can hold, or what needs more of Paddle, is a reason to skip, and no fault."""
    try:
        yield
    except unittest.SkipTest as error:
        recorded.reasons.append(f"unittest skips it: {error}")
    except (FieldError, UsageError) as error:
        recorded.reasons.append(f"no case can hold it: {str(error).rpartition('.json: ')[2]}")
    except (Exception, SystemExit) as error:
        if isinstance(error, ImportError) and f"{error.name}.".startswith(("paddle.", "tensorrt.")):
            recorded.reasons.append(f"it needs a Paddle that is built with TensorRT ({error})")
        elif _is_paddles(error):
            cause = " ".join(describe_error(error, path).splitlines()[0].split())
            recorded.reasons.append(f"Paddle {paddle.__version__} rejects its program: {cause}")
        else:
            recorded.error = recorded.error or describe_error(error, path)


def _is_paddles(error: BaseException) -> bool:
    """Tests come with a source that may be older or newer than the installed Paddle."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    in_python = frame.f_globals.get("__name__", "").startswith("paddle.")
    return in_python or bool(re.search(r"\(at \S+\.(cc|h):\d+\)", str(error)))
