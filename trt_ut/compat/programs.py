"""Stands in for the in-tree `program_config`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.program import Array
from .native import tensorrt_version

__all__ = ["OpConfig", "ProgramConfig", "TensorConfig"]

_FIRST_WITH_HALF_INPUTS = (8, 6)


class TensorConfig:
    """The data is made at once: generators read and set state that the next program changes."""

    def __init__(
        self,
        lod: list[list[int]] | None = None,
        data_gen: Callable[[], Any] | None = None,
        shape: Sequence[int] | None = None,
    ) -> None:
        self.lod, self.data_gen = lod, data_gen
        if data_gen:
            self.data: Array = np.asarray(data_gen())
        elif shape is not None:
            self.data = np.asarray(np.random.standard_normal(tuple(shape)), np.float32)
        else:
            raise ValueError("a TensorConfig needs data_gen or shape")
        self.shape = self.data.shape if data_gen or shape is None else shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype


class OpConfig:
    def __init__(
        self,
        type: str,
        inputs: dict[str, list[str]],
        outputs: dict[str, list[str]],
        attrs: dict[str, Any] | None = None,
        outputs_var_type: dict[str, Any] | None = None,
        outputs_dtype: dict[str, Any] | None = None,
        **more_attrs: Any,
    ) -> None:
        self.type, self.inputs, self.outputs = type, inputs, outputs
        self.outputs_var_type, self.outputs_dtype = outputs_var_type, outputs_dtype
        self.attrs = {} if attrs is None else attrs
        self.attrs |= more_attrs


@dataclass(eq=False)
class ProgramConfig:
    ops: list[OpConfig]
    weights: dict[str, TensorConfig]
    inputs: dict[str, TensorConfig]
    outputs: list[str]
    input_type: Any = None
    no_cast_list: list[str] | None = None

    def set_input_type(self, dtype: Any) -> None:
        """Cast the inputs and weights. Modules count on its doing nothing before TensorRT 8.6."""
        if dtype not in (np.float32, np.float16, None):
            raise ValueError(f"set_input_type takes np.float32, np.float16 or None, not {dtype!r}")
        if tensorrt_version() >= _FIRST_WITH_HALF_INPUTS:
            self.input_type = dtype
