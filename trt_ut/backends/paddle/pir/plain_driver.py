"""Paddle's own conversion code, driven from outside as far as an engine. Scripts copy this."""

from __future__ import annotations

import ctypes
import importlib
import logging
import re
import sys
import traceback
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from ....core.case import Case
from ....core.errors import UnavailableError
from ....core.host_tensors import value_ranges
from ....network.logger import logger
from ...base import BlockedError, DeclinedError
from ...packages import PIR_REMEDY, require
from .errors import NAME
from .passes import PASSES, passes_for, run_passes
from .translation import Translation

T = TypeVar("T")


class _Stopped(Exception):
    """Stops Paddle's driver at the build: the rest needs a Paddle built with TensorRT."""

    def __init__(self, result: Any, outputs: list[str]) -> None:
        self.result, self.outputs = result, outputs


class _Group:
    """What the driver reads of the group op that Paddle's subgraph pass would make."""

    def __init__(self, ops: list[Any]) -> None:
        # Not methods, of which a script keeps only those that its own code calls.
        self.blocks = lambda: [SimpleNamespace(ops=ops)]
        self.result = lambda _: SimpleNamespace(use_empty=lambda: True)  # no later engine reads it


class PlainDriver:
    def __init__(self, trt: Any, package: Path) -> None:
        trt.__version__ = re.sub(r"\.?[a-z+].*", "", trt.__version__)  # Paddle reads only numbers
        self._trt, self._logger = trt, logger(trt)
        self._package = _load(package)
        self._module = module = importlib.import_module(f"{NAME}.converter")
        steps = (package / "util.py").read_text(errors="replace")
        self.passes = [name for name in PASSES if name in steps]  # the older sources run none
        self._network: Any = None
        self._profile: Any = None
        self._in_place_of_build: Callable[[Any], Any] | None = None
        trt.init_libnvinfer_plugins(self._logger, "")
        # One builder serves every case, so TensorRT keeps its kernel library loaded.
        try:
            self._builder = builder = trt.Builder(self._logger)
        except TypeError:  # which is how its bindings say that they made none
            raise UnavailableError("TensorRT made no builder. It needs an NVIDIA GPU.") from None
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
        return self._builder.create_builder_config()

    def _on_build(self, network: Any, config: Any) -> Any:
        assert self._in_place_of_build
        ends = [network.get_output(index).name for index in range(network.num_outputs)]
        raise _Stopped(self._in_place_of_build(config), ends)

    def _build(self, config: Any) -> bytes:
        plan = self._builder.build_serialized_network(self._network, config)
        if plan is None:
            raise RuntimeError("TensorRT built no engine")
        return bytes(plan)

    def engine(self, translation: Translation) -> tuple[bytes, dict[str, str]]:
        """The serialized engine of the whole program, and its outputs' names by the case's."""
        return self._convert(translation, self._build)

    def _convert(
        self, translation: Translation, finish: Callable[[Any], T]
    ) -> tuple[T, dict[str, str]]:
        self._in_place_of_build = finish
        case = translation.case
        names = engine_inputs(translation)
        values = value_ranges(case)

        def profile(value: Any, of_values: bool, mode: Any) -> list[int]:
            name, end = names[f"input_{value.id}"], mode.name[1:].lower()
            if of_values and name not in values:
                reason = f"TensorRT needs {name} as a shape tensor, which it cannot be"
                raise DeclinedError(reason, excused=True)
            return values[name][end] if of_values else list(getattr(case.ranges[name], end)) or [1]

        vars(self._module)["get_value_shape_range_info"] = profile
        config = self._config(case)
        with translation.editing() as pir:
            if passes := [name for name in self.passes if name not in config.disable_passes]:
                run_passes(translation, passes)
            outputs = translation.outputs
            pir.set_insertion_point_to_block_end(translation.program.global_block())
            pir.cf_yield(outputs)
            driver, group = self._paddles_driver(translation, config), _Group(translation.body)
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

    def _paddles_driver(self, translation: Translation, config: Any) -> Any:
        return self._module.PaddleToTensorRTConverter(
            translation.program, translation.scope, config
        )

    def _config(self, case: Case) -> Any:
        mode = self._package.PrecisionMode[case.precision.upper()]
        config = self._package.TensorRTConfig(inputs=[], min_subgraph_size=1, precision_mode=mode)
        config.disable_passes = [name for name in self.passes if name not in passes_for(case)]
        if case.trial:
            exec(case.trial.lines, {"trt_config": config})
        return config


def engine_inputs(translation: Translation) -> dict[str, str]:
    """The case's name for each input, by the name that Paddle's driver gives it."""
    return {f"input_{value.id}": name for name, value in translation.inputs.items()}


def _load(folder: Path) -> Any:
    """Import the folder in place of the installed package, if there is one."""
    paddle = require("paddle", PIR_REMEDY)
    sys.dont_write_bytecode = True  # the folder is the user's
    logging.disable(logging.WARNING)
    if not hasattr(paddle.base.core, "register_paddle_plugin"):
        paddle.base.core.register_paddle_plugin = tuple
    for name in [name for name in sys.modules if f"{name}.".startswith(f"{NAME}.")]:
        del sys.modules[name]
    spec = spec_from_file_location(NAME, folder / "__init__.py")
    assert spec and spec.loader
    paddle.tensorrt = sys.modules[NAME] = module_from_spec(spec)
    try:
        spec.loader.exec_module(paddle.tensorrt)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise UnavailableError(
            f"{folder} does not load on Paddle {paddle.__version__}: "
            f"{place.filename}:{place.lineno}: {type(error).__name__}: {error}"
        ) from None
    return paddle.tensorrt
