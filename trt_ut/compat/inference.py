"""Stands in for `paddle.inference`. A config only records what it is told.

The real one needs a GPU build, and importing that starts CUDA.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from typing import Any

from .native import tensorrt_version

__all__ = ["Config", "PrecisionType", "get_trt_compile_version", "get_trt_runtime_version"]

Shapes = Mapping[str, Sequence[int]]


class PrecisionType(enum.Enum):
    Float32 = "fp32"
    Half = "fp16"
    Int8 = "int8"


def get_trt_compile_version() -> tuple[int, ...]:
    return tensorrt_version()


def get_trt_runtime_version() -> tuple[int, ...]:
    return tensorrt_version()


class Config:
    def __init__(self, other: Config | None = None) -> None:
        self.engine = self.explicit = False
        self.precision = PrecisionType.Float32
        self.max_batch_size, self.min_subgraph_size = 1, 3
        #: The min, opt and max shapes, by tensor.
        self.ranges: dict[str, list[tuple[int, ...]]] = {}
        if other:
            vars(self).update(vars(other))

    def enable_tensorrt_engine(
        self,
        workspace_size: int = 1 << 30,
        max_batch_size: int = 1,
        min_subgraph_size: int = 3,
        precision_mode: PrecisionType = PrecisionType.Float32,
        use_static: bool = False,
        use_calib_mode: bool = True,
        use_cuda_graph: bool = False,
    ) -> None:
        self.engine, self.precision = True, PrecisionType(precision_mode)
        self.max_batch_size, self.min_subgraph_size = max_batch_size, min_subgraph_size

    def set_trt_dynamic_shape_info(
        self,
        min_input_shape: Shapes,
        max_input_shape: Shapes,
        optim_input_shape: Shapes,
        disable_trt_plugin_fp16: bool = False,
    ) -> None:
        ends = (min_input_shape, optim_input_shape, max_input_shape)
        self.ranges = {
            name: [tuple(map(int, end[name])) for end in ends] for name in min_input_shape
        }

    def enable_tensorrt_explicit_quantization(self) -> None:
        self.explicit = True

    def tensorrt_engine_enabled(self) -> bool:
        return self.engine

    def tensorrt_precision_mode(self) -> PrecisionType:
        return self.precision

    def tensorrt_dynamic_shape_enabled(self) -> bool:
        return bool(self.ranges)

    def tensorrt_explicit_quantization_enabled(self) -> bool:
        return self.explicit

    def _left_to_the_backend(self, *arguments: Any, **keywords: Any) -> None:
        """The device, the logs and the cache are the backend's to set."""

    enable_use_gpu = set_optim_cache_dir = _left_to_the_backend
    disable_glog_info = switch_ir_debug = disable_mkldnn = _left_to_the_backend

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a case cannot hold the effect of Config.{name}")
