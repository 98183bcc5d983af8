"""Paddle's own conversion code, driven from outside."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import importlib.util
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from ....core.case import Case
from ....core.conversion import Conversion
from ....core.errors import UnavailableError
from ....core.host_tensors import value_ranges
from ....core.pir import pir_ops
from ....network.data import Layer, Network, NetworkError, UnsupportedError
from ....network.logger import logger
from ....network.read import read, refuse_fatal_layers
from ...base import BlockedError, DeclinedError
from ...packages import PIR_REMEDY, require
from ...timing import TimingCache
from ..model import framework
from .errors import NAME, explained
from .reach import ConverterReach
from .translation import Translation, operand_names

T = TypeVar("T")
_ENDS = ("min", "opt", "max")


class _Stopped(Exception):
    """Stops Paddle's driver at the build: the rest needs a Paddle built with TensorRT."""

    def __init__(self, result: Any, outputs: list[str]) -> None:
        self.result, self.outputs = result, outputs


class _Group:
    """What the driver reads of the group op that Paddle's subgraph pass would make."""

    def __init__(self, ops: list[Any]) -> None:
        self.ops = ops

    def blocks(self) -> list[_Group]:
        return [self]

    def result(self, _: int) -> Any:
        return SimpleNamespace(use_empty=lambda: True)  # no later engine needs an output's range


class Driver:
    def __init__(self, trt: Any, package: Path, timing: TimingCache) -> None:
        self._trt, self._timing, self._logger = trt, timing, logger(trt)
        self._package = _load(package)
        self._module = module = importlib.import_module(f"{NAME}.converter")
        self._registry, self.reach = module.converter_registry, ConverterReach(package)
        self._network: Any = None
        self._profile: Any = None
        self._in_place_of_build: Callable[[Any], Any] | None = None
        trt.init_libnvinfer_plugins(self._logger, "")
        # One builder serves every case, so TensorRT keeps its kernel library loaded.
        self._builder = builder = trt.Builder(self._logger)
        self._spare_config = builder.create_builder_config()
        self._usual_flags = self._spare_config.flags
        hooks = {
            "create_network": self._create_network,
            "create_optimization_profile": self._create_profile,
            "create_builder_config": self._create_config,
            "build_serialized_network": self._on_build,
            "platform_has_fast_fp16": builder.platform_has_fast_fp16,
            "__getattr__": builder.__getattribute__,
        }
        hooked = type("Builder", (), hooks)()
        vars(module)["trt"] = SimpleNamespace(**{**vars(trt), "Builder": lambda _: hooked})
        plugins = SimpleNamespace(initLibNvInferPlugins=lambda *_: True)  # as was done above
        vars(module)["ctypes"] = SimpleNamespace(**{**vars(ctypes), "CDLL": lambda *_: plugins})

    def _create_network(self, flags: int = 0) -> Any:
        self._network = self._builder.create_network(flags)
        return self._network

    def _create_profile(self) -> Any:
        self._profile = self._builder.create_optimization_profile()
        return self._profile

    def _create_config(self) -> Any:
        """Networks share one, as TensorRT asks the card for a new one's size of workspace."""
        if self._in_place_of_build != self._read:
            return self._builder.create_builder_config()
        self._spare_config.flags = self._usual_flags
        return self._spare_config

    def _on_build(self, network: Any, config: Any) -> Any:
        sys.settrace(None)  # no converter runs in here
        if not self._in_place_of_build:
            return self._build(config)
        ends = [network.get_output(index).name for index in range(network.num_outputs)]
        raise _Stopped(self._in_place_of_build(config), ends)

    def _build(self, config: Any) -> bytes:
        with self._timing.used_by(config):
            plan = self._builder.build_serialized_network(self._network, config)
        if plan is None:
            raise RuntimeError("TensorRT built no engine")
        return bytes(plan)

    def _read(self, config: Any) -> Network:
        return read(self._trt, self._network, config, self._profile, self.reach.stacks)

    def has_converter(self, op: str) -> bool:
        try:
            return self._registry.get(op, self._trt.__version__) is not None
        except ValueError:
            version = self._trt.__version__
            raise BlockedError(f"the converter of {op} is not for TensorRT {version}") from None

    def plan(
        self, translation: Translation, folder: Path, noted: Conversion
    ) -> tuple[bytes, dict[str, str]]:
        """The serialized engine of the whole program, and its outputs' names by the case's."""
        return self._convert(translation, folder, noted, self._build)

    def network(self, translation: Translation, folder: Path, noted: Conversion) -> Network:
        """Of the whole program, with the case's names for its inputs and outputs."""
        network, outputs = self._convert(translation, folder, noted, self._read)
        fed = engine_inputs(translation).items()
        return replace(
            network,
            inputs={name: network.inputs[own] for own, name in fed if own in network.inputs},
            outputs={name: network.outputs[own] for name, own in outputs.items()},
        )

    def _convert(
        self, translation: Translation, folder: Path, noted: Conversion, finish: Callable[[Any], T]
    ) -> tuple[T, dict[str, str]]:
        self._in_place_of_build = finish
        case, outputs = translation.case, translation.outputs
        names = engine_inputs(translation)
        values = value_ranges(case)

        def profile(value: Any, of_values: bool, mode: Any) -> list[int]:
            name, end = names[f"input_{value.id}"], mode.name[1:].lower()
            if of_values and name not in values:
                reason = f"TensorRT needs {name} as a shape tensor, which it cannot be"
                raise DeclinedError(reason, excused=True)
            return values[name][end] if of_values else list(getattr(case.ranges[name], end)) or [1]

        vars(self._module)["get_value_shape_range_info"] = profile
        with translation.editing() as pir, self._converting(translation, folder, noted):
            pir.set_insertion_point_to_block_end(translation.program.global_block())
            pir.cf_yield(outputs)
            driver = self._module.PaddleToTensorRTConverter(
                translation.program, translation.scope, self._config(case)
            )
            if finish == self._read:
                driver.convert = partial(self._convert_op, driver.convert)
            group = _Group(translation.body)
            order = [value.id for value in driver.find_graph_inputs_outputs(group)[1]]
            try:
                driver.convert_subgraph_to_trt(translation.program, group)
            except _Stopped as stopped:
                if len(stopped.outputs) != len(order):
                    raise RuntimeError("the converter returns no tensor for an output") from None
                by_id = dict(zip(order, stopped.outputs, strict=True))
                pairs = zip(case.outputs, outputs, strict=True)
                return stopped.result, {name: by_id[value.id] for name, value in pairs}
        raise BlockedError("Paddle's driver built no engine through TensorRT's builder")

    def _convert_op(self, convert: Callable[..., T], *given: Any) -> T:
        """The driver next asks TensorRT for the shapes of what the converter has made."""
        made = convert(*given)
        refuse_fatal_layers(self._trt, self._network, self.reach.stacks)
        return made

    def program(self, translation: Translation, folder: Path, noted: Conversion) -> Any:
        """The program with engine ops, from Paddle's public conversion."""
        config, self._in_place_of_build = self._config(translation.case), None
        config.inputs = [self._input(translation.case, name) for name in translation.inputs]
        with self._converting(translation, folder, noted):
            convert = self._package.export.convert_to_trt
            return convert(translation.program, config, translation.scope)

    def _input(self, case: Case, name: str) -> Any:
        """Paddle collects the profile from runs, for which random values would be invalid."""
        low, opt, high = shapes = [getattr(case.ranges[name], end) for end in _ENDS]
        fed = {feed[name].shape: feed[name] for feed in reversed(case.feeds)}
        arrays = [fed.get(shape, np.resize(case.feeds[0][name], shape)) for shape in shapes]
        if values := value_ranges(case).get(name) if case.ranges[name].opt_value else None:
            arrays = [np.array(values[end], arrays[0].dtype).reshape(opt) for end in _ENDS]
        given = self._package.Input(
            min_input_shape=low, optim_input_shape=opt, max_input_shape=high
        )
        given.generate_input_data = lambda: tuple(arrays)
        return given

    def _config(self, case: Case) -> Any:
        mode = self._package.PrecisionMode[case.precision.upper()]
        return self._package.TensorRTConfig(inputs=[], min_subgraph_size=1, precision_mode=mode)

    @contextlib.contextmanager
    def _converting(
        self, translation: Translation, folder: Path, noted: Conversion
    ) -> Iterator[None]:
        """Paddle's driver keeps its engines under the home folder."""
        operands = {name for op in translation.body for name in operand_names(op)}
        home, op = os.path.expanduser("~"), translation.case.op
        subject = {op.type} if op.signature else pir_ops(op.type)
        os.environ["HOME"] = str(folder)
        self._logger.errors.clear()
        # It would hold on to the first case's precision.
        getattr(self._module, "TensorRTConfigManager", SimpleNamespace())._instance = None
        self._network = None
        try:
            with self.reach.measuring(
                lambda: self._network.num_layers if self._network is not None else 0
            ):
                yield
        except (BlockedError, DeclinedError, NetworkError, UnsupportedError):
            raise
        except Exception as error:
            logged, noted.raised = "".join(self._logger.errors[:1]), self.reach.calls_of(error)
            # Python sees the error of a layer only later, when something asks for a shape.
            for number in map(int, re.findall(r"Unnamed Layer\* (\d+)", logged)[:1]):
                noted.failing_layer = Layer("", {}, (), (), "", *self.reach.stacks[number:][:1])
            raise explained(error, operands, self._trt.__version__, logged) from None
        finally:
            os.environ["HOME"] = home
            noted.reached, noted.converter = self.reach.take(), self.reach.converter(subject)


def engine_inputs(translation: Translation) -> dict[str, str]:
    """The case's name for each input, by the name that Paddle's driver gives it."""
    return {f"input_{value.id}": name for name, value in translation.inputs.items()}


def _load(folder: Path) -> Any:
    """Import the folder in place of the installed package, if there is one."""
    paddle, core = require("paddle", PIR_REMEDY), framework().core
    sys.dont_write_bytecode = True  # the folder is the user's
    logging.disable(logging.WARNING)
    if not hasattr(core, "register_paddle_plugin"):
        core.register_paddle_plugin = tuple
    for name in [name for name in sys.modules if f"{name}.".startswith(f"{NAME}.")]:
        del sys.modules[name]
    spec = importlib.util.spec_from_file_location(NAME, folder / "__init__.py")
    assert spec and spec.loader
    paddle.tensorrt = sys.modules[NAME] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(paddle.tensorrt)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise UnavailableError(
            f"{folder} does not load on Paddle {paddle.__version__}: "
            f"{place.filename}:{place.lineno}: {type(error).__name__}: {error}"
        ) from None
    return paddle.tensorrt
