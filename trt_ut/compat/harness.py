"""Stands in for the in-tree `auto_scan_test`. Its `run_test` runs nothing: it records trials."""

from __future__ import annotations

import contextlib
import copy
import enum
import itertools
import os
import unittest
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.case import Arrays
from ..core.verdict import Check
from .inference import Config, PrecisionType, Shapes
from .programs import OpConfig, ProgramConfig

__all__ = ["IgnoreReasons", "SkipReasons", "TrtLayerAutoScanTest"]

MAX_PROGRAMS = 10_000
MAX_BYTES = 1 << 30
_MAX_CONFIGS = 100
_BARE_RTOL = 1e-8
Teller = Callable[[ProgramConfig, Config], bool]


class IgnoreReasons(enum.Enum):
    TRT_NOT_IMPLEMENTED = enum.auto()
    TRT_NOT_SUPPORT = enum.auto()
    PASS_ACCURACY_ERROR = enum.auto()
    MKLDNN_ACCURACY_ERROR = enum.auto()
    CUTLASS_ACCURACY_ERROR = enum.auto()


SkipReasons = IgnoreReasons


@dataclass(frozen=True)
class Trial:
    """A program under one config. It is good only until the module's generators move on."""

    place: tuple[int, int]  # the numbers of the program and of the config, from 1
    program: ProgramConfig
    config: Config
    nodes: tuple[int, int] | None
    atol: float
    rtol: float
    quant: bool
    check: Check | None


@dataclass
class Recording:
    """One run of a test method. `take` is given each trial, and may set `done`."""

    take: Callable[[Trial], None]
    done: bool = False
    cut: bool = False  # whether a limit ended it
    programs: int = 0
    size: int = 0
    first: ProgramConfig | None = None
    #: Why programs or configs were left out.
    reasons: dict[str, None] = field(default_factory=dict)

    def leave_out(self, reason: str) -> None:
        self.reasons[reason] = None

    def bounded(self, programs: Iterable[ProgramConfig]) -> Iterator[ProgramConfig]:
        for program in () if self.done else programs:
            if not isinstance(program, ProgramConfig):
                raise TypeError(f"sample_program_configs yielded {program!r}, not a ProgramConfig")
            if self.programs >= MAX_PROGRAMS or self.size >= MAX_BYTES:
                self.cut = self.done = True
                return
            self.programs += 1
            self.first = self.first or program
            tensors = (*program.inputs.values(), *program.weights.values())
            self.size += sum(tensor.data.nbytes for tensor in tensors)
            yield program
            if self.done:
                return


class TrtLayerAutoScanTest(unittest.TestCase):
    @dataclass
    class TensorRTParam:
        workspace_size: int = 1024
        max_batch_size: int = 4
        min_subgraph_size: int = 0
        precision: PrecisionType = PrecisionType.Float32
        use_static: bool = True
        use_calib_mode: bool = False

    @dataclass
    class DynamicShapeParam:
        min_input_shape: Shapes = field(default_factory=dict)
        max_input_shape: Shapes = field(default_factory=dict)
        opt_input_shape: Shapes = field(default_factory=dict)
        disable_trt_plugin_fp16: bool = False

    trt_ut_recording: Recording

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.trt_param, self.dynamic_shape = self.TensorRTParam(), self.DynamicShapeParam()
        self.cache_dir = os.devnull
        self.ignore_cases: list[tuple[Teller, IgnoreReasons, str]] = []
        self._asserted: dict[str, Any] = {}

    def sample_program_configs(self, *arguments: Any, **keywords: Any) -> Iterable[ProgramConfig]:
        raise NotImplementedError(f"{type(self).__name__} does not define sample_program_configs")

    def sample_predictor_configs(self, program_config: ProgramConfig) -> Iterable[Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define sample_predictor_configs")

    def is_program_valid(self, program_config: ProgramConfig) -> bool:
        return True

    def add_skip_case(self, teller: Teller, reason: IgnoreReasons, note: str) -> None:
        self.ignore_cases.append((teller, reason, note))

    add_ignore_check_case = add_skip_case

    def generate_op_config(self, ops_config: Iterable[dict[str, Any]]) -> list[OpConfig]:
        return [
            OpConfig(
                op["op_type"],
                op["op_inputs"],
                op["op_outputs"],
                op["op_attrs"],
                outputs_dtype=op.get("outputs_dtype"),
            )
            for op in ops_config
        ]

    def create_inference_config(self, use_trt: bool = True) -> Config:
        config, param, shapes = Config(), self.trt_param, self.dynamic_shape
        if use_trt:
            config.enable_tensorrt_engine(
                param.workspace_size, param.max_batch_size, param.min_subgraph_size, param.precision
            )
            ends = (shapes.min_input_shape, shapes.max_input_shape, shapes.opt_input_shape)
            if len({frozenset(end) for end in ends}) == 1:  # a partial profile means static mode
                config.set_trt_dynamic_shape_info(*ends)
        return config

    def assert_tensors_near(
        self, atol: float, rtol: float, tensor: Arrays, baseline: Arrays
    ) -> None:
        self._asserted["tolerance"] = (atol, rtol)
        for name, actual in tensor.items():
            self.assertEqual(actual.shape, baseline[name].shape, f"the shape of {name} differs")
            np.testing.assert_allclose(actual, baseline[name], rtol, atol, err_msg=name)

    def assert_op_size(self, trt_engine_num: int, paddle_op_num: int) -> None:
        self._asserted["nodes"] = (int(trt_engine_num), int(paddle_op_num))

    def run_test(
        self,
        quant: bool = False,
        explicit: bool = False,
        skip_baseline: bool = False,
        run_pir: bool = False,
        *arguments: Any,
        **keywords: Any,
    ) -> None:
        recording = self.trt_ut_recording
        if run_pir:
            recording.leave_out("run_pir=True asks for the PIR converters, which are not tested")
            return
        for program in recording.bounded(self.sample_program_configs(*arguments, **keywords)):
            if not self.is_program_valid(program):
                recording.leave_out("is_program_valid rejects its programs")
                continue
            configs = itertools.islice(self.sample_predictor_configs(program), _MAX_CONFIGS)
            for number, entry in enumerate(configs, 1):
                config, nodes, tolerance = _unpack(entry)
                config.explicit |= explicit
                if reason := _why_not(self, program, config, quant):
                    recording.leave_out(reason)
                    continue
                nodes_wanted, (atol, rtol) = _what_is_asserted(self, nodes, tolerance)
                place, check = (recording.programs, number), _own_check(self, tolerance)
                recording.take(
                    Trial(place, program, config, nodes_wanted, atol, rtol, quant, check)
                )


def _unpack(entry: Any) -> tuple[Config, tuple[int, int], tuple[float, float]]:
    match entry:
        case (Config() as config, (engines, others), tolerance):
            atol, rtol = (tolerance, _BARE_RTOL) if np.ndim(tolerance) == 0 else tolerance[:2]
            return config, (engines, others), (float(atol), float(rtol))
    raise TypeError("sample_predictor_configs must yield config, (engines, other ops), tolerance")


def _why_not(
    test: TrtLayerAutoScanTest, program: ProgramConfig, config: Config, quant: bool
) -> str | None:
    int8 = config.precision is PrecisionType.Int8
    if not config.engine:
        return "a config does not enable TensorRT"
    if quant and not int8:
        return "quant=True runs Int8 configs only"
    if int8 and not (quant or config.explicit):
        return "an Int8 config needs quant=True or explicit=True"
    for teller, reason, note in test.ignore_cases:
        if teller(program, config):
            return f"{reason.name}: {note}"
    return None


def _what_is_asserted(
    test: TrtLayerAutoScanTest, nodes: tuple[int, int], tolerance: tuple[float, float]
) -> tuple[tuple[int, int] | None, tuple[float, float]]:
    """The counts and the tolerance that reach the base class through the module's overrides."""
    test._asserted = {}
    with contextlib.suppress(Exception):  # an override may need a real run's files or tensors
        test.assert_op_size(*nodes)
    with contextlib.suppress(Exception):
        test.assert_tensors_near(*tolerance, {}, {})
    return test._asserted.get("nodes"), test._asserted.get("tolerance", tolerance)


def _own_check(test: TrtLayerAutoScanTest, tolerance: tuple[float, float]) -> Check | None:
    if type(test).assert_tensors_near is TrtLayerAutoScanTest.assert_tensors_near:
        return None
    now = copy.copy(test)  # the override may read what the generators have set
    now.trt_param, now.dynamic_shape = copy.copy(test.trt_param), copy.copy(test.dynamic_shape)

    def check(actual: Arrays, expected: Arrays) -> str | None:
        try:
            now.assert_tensors_near(*tolerance, copy.deepcopy(actual), copy.deepcopy(expected))
        except Exception as error:
            message = " ".join(str(error).split())[:200]
            return f"the module's assert_tensors_near raised {type(error).__name__}: {message}"
        return None

    return check
