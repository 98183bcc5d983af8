"""Stands in for `tensorrt_test_base`. Its checks convert nothing: they record cases."""

from __future__ import annotations

import copy
import unittest
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...backends.paddle.model import paddle
from ...backends.paddle.pir.passes import PASSES
from ...core.case import Arrays, Case, Tolerance
from ...core.program import OpConfig
from ...core.saved import SavedModel
from ...core.validate import validate
from ...oracle.tolerances import TABLE
from ..translate import fitted_profile
from .building import built_model, with_half_for_double

__all__ = ["TensorRTBaseTest"]

USUAL_TOLERANCE = 1e-4


@dataclass
class Checks:
    """What the test methods of one class asked for."""

    origin: str = ""  # the method that is running
    cases: list[Case] = field(default_factory=list)
    of_marker: bool = False


class TensorRTBaseTest(unittest.TestCase):
    trt_ut_checks: Checks

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.python_api: Any = None
        self.api_args: Any = None
        self.program_config: Any = None
        self.min_shape: Any = None
        self.opt_shape: Any = None
        self.max_shape: Any = None
        self.target_marker_op = ""
        self.dynamic_shape_data: dict[str, Any] = {}
        self.disable_passes = list(PASSES[:1])

    def create_fake_program(self) -> tuple[Any, Any, list[Any]]:
        """The program, the one that sets its weights, and its outputs. A test may override it."""
        if not callable(self.python_api):
            raise TypeError("python_api must be a function that adds the ops")
        programs = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(*programs):
            made = self.python_api(*(_argument(self, name) for name in self.api_args))
        return *programs, [made]

    def check_trt_result(
        self,
        rtol: float = USUAL_TOLERANCE,
        atol: float = USUAL_TOLERANCE,
        precision_mode: str = "fp32",
    ) -> None:
        model, origin = _model(self), self.trt_ut_checks.origin
        read = {name for op in model.ops for name in op.input_names}
        inputs = [each for name in _fed(self) for each in _inputs(self, name) if each.name in read]
        feed = {each.name: each.array for each in inputs}
        if _has_half(model, feed):  # the reference computes in single precision
            rtol, atol = max(rtol, TABLE["fp16"].rtol), max(atol, TABLE["fp16"].atol)
        case = Case(
            ops=model.ops,
            outputs=model.outputs,
            feeds=[feed],
            weights=model.weights,
            precision="fp16" if precision_mode == "fp16" else "fp32",
            profile=fitted_profile({each.name: each.ends for each in inputs}, feed),
            subject=_subject(model.ops, self),
            tolerance=Tolerance(rtol, atol, f"set by {origin}", flat=True),
            declared_shapes={name: model.inputs[name][1] for name in feed},
            passes=[name for name in PASSES if name not in self.disable_passes],
            note=origin,
        )
        validate(case)
        self.trt_ut_checks.cases.append(case)

    def check_marker(self, expected_result: bool) -> None:
        self.trt_ut_checks.of_marker = True


@dataclass(frozen=True)
class _Input:
    name: str
    array: np.ndarray[Any, Any]
    ends: list[tuple[int, ...]]  # its min, opt and max shapes, or none

    def declare(self) -> Any:
        shape = [-1, *self.array.shape[1:]] if self.ends else list(self.array.shape)
        return paddle.static.data(self.name, shape, self.array.dtype)


def _fed(test: TensorRTBaseTest) -> list[str]:
    return [name for name in test.program_config["feed_list"] if test.api_args[name] is not None]


def _inputs(test: TensorRTBaseTest, name: str) -> list[_Input]:
    """A list of arrays is an input each, and then each end of its range is a list too."""
    given = test.api_args[name]
    ends: list[Any] = [
        (end or {}).get(name) for end in (test.min_shape, test.opt_shape, test.max_shape)
    ]
    ends = [] if any(end is None for end in ends) else ends
    if not isinstance(given, list):
        return [_Input(name, np.array(given, order="C"), [tuple(end) for end in ends])]
    return [
        _Input(f"{name}{n}", np.array(array, order="C"), [tuple(end[n]) for end in ends])
        for n, array in enumerate(given)
    ]


def _argument(test: TensorRTBaseTest, name: str) -> Any:
    if name not in _fed(test):
        return copy.deepcopy(test.api_args[name])
    values = [each.declare() for each in _inputs(test, name)]
    return values if isinstance(test.api_args[name], list) else values[0]


def _model(test: TensorRTBaseTest) -> SavedModel:
    try:
        return built_model(test.create_fake_program)
    except TypeError as error:
        if "dtype: float16" not in str(error):
            raise
    doubled = copy.copy(test)
    doubled.api_args = test.api_args | {name: _doubled(test.api_args[name]) for name in _fed(test)}
    return with_half_for_double(built_model(doubled.create_fake_program))


def _doubled(given: Any) -> Any:
    if isinstance(given, list):
        return [*map(_doubled, given)]
    return given.astype(np.float64) if given.dtype == np.float16 else given


def _has_half(model: SavedModel, feed: Arrays) -> bool:
    arrays = (*feed.values(), *model.weights.values())
    return "float16" in (*model.dtypes.values(), *(array.dtype.name for array in arrays))


def _subject(ops: Sequence[OpConfig], test: TensorRTBaseTest) -> int:
    """The op with the longest name that the test mentions, or else the last."""
    api = getattr(test.python_api, "__name__", "")
    words = f"{type(test).__name__} {api}".lower().replace("_", "")

    def mentioned(index: int) -> tuple[int, int]:
        name = ops[index].plain_type.replace("_", "")
        return len(name) * (name in words), index

    return max(range(len(ops)), key=mentioned)
