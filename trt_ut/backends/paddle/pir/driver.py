"""Paddle's own conversion code, driven from outside."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from ....core.conversion import Conversion
from ....core.pir import pir_ops
from ....core.program import Array
from ....network.data import Layer, Network, NetworkError, UnsupportedError
from ....network.read import read, refuse_fatal_layers
from ...base import BlockedError, DeclinedError
from ...timing import TimingCache
from ..model import paddle
from .errors import explained
from .plain_driver import PlainDriver, engine_inputs
from .reach import ConverterReach
from .translation import Translation, operand_names
from .warm_up import warm_up_feeds

T = TypeVar("T")


class Driver(PlainDriver):
    """It also reads networks, follows the converters' lines, and says whose fault an error is."""

    def __init__(self, trt: Any, package: Path, timing: TimingCache) -> None:
        super().__init__(trt, package)
        self._timing, self._registry = timing, self._module.converter_registry
        self.reach = ConverterReach(package)
        self._spare_config = self._builder.create_builder_config()
        self._usual_flags = self._spare_config.flags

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
        return super()._on_build(network, config)

    def _build(self, config: Any) -> bytes:
        with self._timing.used_by(config):
            return super()._build(config)

    def _read(self, config: Any) -> Network:
        return read(self._trt, self._network, config, self._profile, self.reach.stacks, borrow=True)

    def has_converter(self, op: str) -> bool:
        """Raises `BlockedError` if it has one only for other versions of TensorRT."""
        version = self._trt.__version__
        with contextlib.suppress(ValueError):  # which is how some sources say so
            if self._registry.get(op, version) is not None:
                return True
        if op in self.reach.registered_ops:
            raise BlockedError(f"the converter of {op} is not for TensorRT {version}")
        return False

    def plan(
        self, translation: Translation, folder: Path, noted: Conversion
    ) -> tuple[bytes, dict[str, str]]:
        with self._converting(translation, folder, noted):
            return self.engine(translation)

    def network(self, translation: Translation, folder: Path, noted: Conversion) -> Network:
        """Of the whole program, with the case's names for its inputs and outputs.

        Its weights are the converters' own arrays, which last until the next conversion.
        """
        try:
            with self._converting(translation, folder, noted):
                network, outputs = self._convert(translation, self._read)
        finally:
            translation.release()
        fed = engine_inputs(translation).items()
        return replace(
            network,
            inputs={name: network.inputs[own] for own, name in fed if own in network.inputs},
            outputs={name: network.outputs[own] for name, own in outputs.items()},
        )

    def _paddles_driver(self, translation: Translation, config: Any) -> Any:
        driver = super()._paddles_driver(translation, config)
        if self._in_place_of_build == self._read:
            driver.convert = partial(self._convert_op, driver.convert)
        return driver

    def _convert_op(self, convert: Callable[..., T], *given: Any) -> T:
        """The driver next asks TensorRT for the shapes of what the converter has made."""
        first, made = self._network.num_layers, convert(*given)
        refuse_fatal_layers(self._trt, self._network, self.reach.stacks, first)
        return made

    def program(self, translation: Translation, folder: Path, noted: Conversion) -> Any:
        """The program with engine ops, from Paddle's public conversion."""
        config, self._in_place_of_build = self._config(translation.case), None
        feeds = warm_up_feeds(translation.case)
        config.inputs = [self._input([feed[name] for feed in feeds]) for name in translation.inputs]
        try:
            with self._converting(translation, folder, noted):
                convert = self._package.export.convert_to_trt
                return convert(translation.program, config, translation.scope)
        finally:  # which a conversion that fails would leave to the next
            paddle.framework.set_flags({"FLAGS_enable_collect_shape": False})
            self._module.clear_shape_info()

    def _input(self, arrays: list[Array]) -> Any:
        low, opt, high = (array.shape for array in arrays)
        given = self._package.Input(
            min_input_shape=low, optim_input_shape=opt, max_input_shape=high
        )
        given.generate_input_data = lambda: tuple(arrays)
        return given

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
        # They would hold on to the first case's precision, and to every case's weights.
        for manager in ("TensorRTConfigManager", "TensorRTConstantManager"):
            getattr(self._module, manager, SimpleNamespace())._instance = None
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
            # The error may name the layers before it too, as the makers of its operands.
            for number in sorted(map(int, re.findall(r"Unnamed Layer\* (\d+)", logged)))[-1:]:
                noted.failing_layer = Layer("", {}, (), (), "", *self.reach.stacks[number:][:1])
            raise explained(error, operands, self._trt.__version__, logged) from None
        finally:
            os.environ["HOME"] = home
            noted.reached, noted.converter = self.reach.take(), self.reach.converter(subject)
