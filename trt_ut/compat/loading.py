"""Imports an in-tree module and runs its test methods, with stand-ins for what it imports."""

from __future__ import annotations

import contextlib
import io
import random
import sys
import types
import unittest
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import hypothesis
import numpy as np

from ..backends.paddle.model import DTYPE_CODES
from ..generate.feeds import stable_seed
from . import harness, inference, programs
from .harness import Recording, TrtLayerAutoScanTest

_PROFILE = "trt_ut-in-tree"


@dataclass(frozen=True)
class Method:
    """A test method of an in-tree module."""

    path: Path
    owner: type[TrtLayerAutoScanTest]
    name: str

    def __str__(self) -> str:
        return f"{self.path.name}::{self.owner.__name__}::{self.name}"

    def record(self, recording: Recording, seed: int) -> None:
        """Run it as unittest would. One seed gives the same trials each time."""
        with standing_in(self.path.parent, *_stand_ins()), seeded(stable_seed(seed, str(self))):
            test = self.owner(self.name)
            test.trt_ut_recording = recording
            for reason in run_method(test):
                recording.leave_out(reason)


def run_method(test: unittest.TestCase) -> list[str]:
    """Raises the test's first error. Returns why it was skipped, wholly or in part."""
    unittest.TestSuite([test]).run(result := _Result())
    if result.error:
        raise result.error
    return [f"unittest skips it: {reason}" for _, reason in result.skipped]


class _Result(unittest.TestResult):
    error: BaseException | None = None

    def addError(self, test: Any, err: Any) -> None:
        self.error = self.error or err[1]

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)


def load_methods(path: Path) -> list[Method]:
    module = types.ModuleType(path.stem)
    module.__file__ = str(path)
    code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
    with standing_in(path.parent, *_stand_ins(), module), seeded(stable_seed(path.name)):
        exec(code, vars(module))
    return [
        Method(path, owner, name)
        for owner in vars(module).values()
        if isinstance(owner, type)
        and issubclass(owner, TrtLayerAutoScanTest)
        and owner.__module__ == module.__name__
        for name in unittest.TestLoader().getTestCaseNames(owner)
    ]


def stand_in(name: str, source: Any = None, **members: Any) -> types.ModuleType:
    def missing(member: str) -> Any:
        if member.startswith("__"):
            raise AttributeError(member)
        raise ImportError(f"trt_ut has no stand-in for {name}.{member}", name=name)

    module = types.ModuleType(name)
    members |= {member: getattr(source, member) for member in getattr(source, "__all__", ())}
    vars(module).update(members, __getattr__=missing, __path__=[])
    return module


@cache
def _stand_ins() -> list[types.ModuleType]:
    framework = stand_in(
        "paddle.framework",
        convert_np_dtype_to_dtype_=lambda dtype: DTYPE_CODES[np.dtype(dtype).name],
    )
    predictors = stand_in("paddle.inference", inference)
    paddle = stand_in(
        "paddle",
        framework=framework,
        inference=predictors,
        enable_static=lambda: None,
        is_compiled_with_cuda=lambda: True,
    )
    in_tree = [
        stand_in("program_config", programs),
        stand_in("auto_scan_test", harness),
        stand_in("trt_layer_auto_scan_test", harness),
    ]
    return [paddle, framework, predictors, *in_tree]


@contextlib.contextmanager
def standing_in(folder: Path, *modules: types.ModuleType) -> Iterator[None]:
    """Everything is put back, since other tests in this process may use the real modules."""
    ours = {module.__name__: module for module in modules}
    before = dict(sys.modules)
    with contextlib.ExitStack() as stack:
        # An op module may have imported the real Paddle, whose parts an import would still find.
        parts = [name for name in before if "paddle" in ours and name.startswith("paddle.")]
        stack.callback(sys.modules.update, {name: sys.modules.pop(name) for name in parts})
        sys.modules.update(ours)
        stack.callback(_restore_modules, before, set(ours), folder)
        sys.path.insert(0, str(folder))
        stack.callback(sys.path.remove, str(folder))
        if "bool8" not in vars(np):  # gone from NumPy 2, and deprecated before
            vars(np)["bool8"] = np.bool_
            stack.callback(vars(np).pop, "bool8")
        stack.callback(hypothesis.settings.load_profile, _use_steady_profile())
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))  # `sample` prints there
        yield


def _restore_modules(before: dict[str, types.ModuleType], ours: set[str], folder: Path) -> None:
    for name in ours | (set(sys.modules) - set(before)):
        if name in before:
            sys.modules[name] = before[name]
        elif name in ours or (folder / f"{name}.py").is_file():
            sys.modules.pop(name, None)


def _use_steady_profile() -> str:
    """Make methods under `@given` repeat their examples. Returns the earlier profile."""
    earlier = hypothesis.settings.get_current_profile_name()
    hypothesis.settings.register_profile(
        _PROFILE,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    hypothesis.settings.load_profile(_PROFILE)
    return earlier


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
