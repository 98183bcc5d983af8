"""The reference: native Paddle without optimization."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.blocks import Followed
from ...core.case import Arrays, Case
from ...core.errors import UnavailableError
from ...core.saved import ModelFiles, SavedModel
from ...core.wiring import Tensor, Trace
from ..base import BackendInfo
from ..packages import CPU_REMEDY, require
from .attributes import ATTR_TYPES, AttrType
from .dialect import Dialect
from .dialect import Prepared as Prepared
from .flow import Follower
from .legacy import Legacy
from .model import core, op_proto
from .pir.dialect import Pir
from .pir.source import digest
from .predictor import gpu_kernel_fault

BUILT_WITH_TENSORRT = "paddle-built-with-tensorrt"
PYTHON_CONVERTERS = "converters"


def dialect(pir: bool, gpu: bool = False) -> Dialect:
    return Pir() if pir else Legacy(gpu)


@dataclass(frozen=True)
class OpProto:
    """What Paddle declares about an op."""

    defaults: dict[str, Any]  # None for an attribute that has no default
    types: dict[str, AttrType | None]  # None for a scalar of any dtype
    optional_inputs: list[str]
    slots: list[str]  # of inputs and outputs
    other_attributes: list[str]  # that it takes, but that are no part of its arithmetic


class Reference:
    def __init__(self, *, gpu: bool) -> None:
        self._gpu = gpu

    def start(self) -> BackendInfo:
        paddle = require("paddle", CPU_REMEDY)
        if self._gpu and (fault := gpu_kernel_fault()):
            raise UnavailableError(f"{fault}, so the reference cannot run on the GPU.")
        versions = {"paddle": paddle.__version__, "numpy": np.__version__}
        compiled = core.get_trt_compile_version()
        if any(compiled):
            versions[BUILT_WITH_TENSORRT] = ".".join(map(str, compiled))
            if (package := Path(paddle.__file__).with_name("tensorrt")).is_dir():
                versions[PYTHON_CONVERTERS] = digest(package)
        return BackendInfo(versions)

    def prepare(self, case: Case, with_magnitudes: bool = True, quick: bool = False) -> Prepared:
        return dialect(case.is_pir, self._gpu).prepare(case, with_magnitudes, quick)

    def trace(self, case: Case, wanted: Collection[Tensor] | None) -> Trace:
        return dialect(case.is_pir).trace(case, wanted)

    def shapes(self, case: Case) -> list[Mapping[str, Sequence[int]]]:
        return dialect(case.is_pir).shapes(case)

    def read_model(self, files: ModelFiles) -> SavedModel:
        return dialect(files.is_pir).read_model(files)

    def follow(self, model: SavedModel, feeds: Sequence[Arrays], pir: bool) -> Followed:
        with Follower(model, dialect(pir)) as follower:
            return follower.follow(feeds)

    def describe(self, op_type: str) -> OpProto:
        proto = op_proto(op_type)
        maker = core.op_proto_and_checker_maker
        internal = {
            maker.kOpRoleAttrName(), maker.kOpRoleVarAttrName(), maker.kOpNameScopeAttrName(),
            maker.kOpCreationCallstackAttrName(), maker.kOpDeviceAttrName(), "with_quant_attr",
        }  # fmt: skip
        attrs = [attr for attr in proto.attrs if attr.name not in internal]
        defaults = core.get_op_attrs_default_value(op_type.encode())
        plain = (bool, int, float, str, list)
        return OpProto(
            defaults={
                a.name: defaults[a.name] if isinstance(defaults.get(a.name), plain) else None
                for a in attrs
            },
            types={attr.name: ATTR_TYPES.get(attr.type) for attr in attrs},
            optional_inputs=[slot.name for slot in proto.inputs if slot.dispensable],
            slots=[slot.name for slot in (*proto.inputs, *proto.outputs)],
            other_attributes=[*internal, *core.get_op_extra_attrs(op_type)],
        )
