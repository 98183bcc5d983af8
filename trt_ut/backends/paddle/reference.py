"""The reference: native Paddle without optimization."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...core.case import Arrays, Case
from ...core.errors import UnavailableError
from ...core.features import extent_of
from ...core.outcomes import Outcome
from ...core.pir import under_older_names
from ...core.saved import ModelFiles, SavedModel
from ...core.split import crossing_ranges, split
from ...core.wiring import Tensor, Trace
from ...oracle.carry import UnstableShapeError, carry
from ...oracle.magnitude import largest_values, magnitudes
from ...oracle.tolerances import tolerance_of
from ..base import BackendInfo, Job, Model
from ..packages import CPU_REMEDY, require
from .attributes import ATTR_TYPES, AttrType
from .importer import read_model
from .limits import check_inferred_sizes, run_within_limit
from .model import build_model, framework, op_proto, widen, with_exact_attributes
from .pir.importer import read_pir_model
from .pir.source import digest
from .pir.steps import PirSteps
from .predictor import gpu_kernel_fault, native_predictor
from .steps import Steps

BUILT_WITH_TENSORRT = "paddle-built-with-tensorrt"
PYTHON_CONVERTERS = "converters"


class NoCpuKernelError(Exception):
    """An op of the case exists on the GPU only."""


@dataclass(frozen=True)
class Prepared:
    """A case with native Paddle's outputs and the size of the arithmetic behind them, by feed.

    Where the reference cannot run the case there is no job, and `outcome` and `detail` say why.
    """

    case: Case
    job: Job | None = None
    expected: list[Arrays] = field(default_factory=list)
    magnitudes: list[Arrays] = field(default_factory=list)
    outcome: Outcome = Outcome.SKIPPED
    detail: str = ""
    trace: Trace = field(default_factory=dict)  # of a case that needs one, unless it is large
    overflow: str = ""  # in fp16, a tensor that half cannot hold
    sized: bool = True  # whether the magnitudes were asked for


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
        compiled = framework().core.get_trt_compile_version()
        if any(compiled):
            versions[BUILT_WITH_TENSORRT] = ".".join(map(str, compiled))
            if (package := Path(paddle.__file__).with_name("tensorrt")).is_dir():
                versions[PYTHON_CONVERTERS] = digest(package)
        return BackendInfo(versions)

    def prepare(self, case: Case, with_magnitudes: bool = True) -> Prepared:
        if case.is_pir:
            return _of_pir_ops(case, with_magnitudes and not tolerance_of(case).flat)
        for op in case.ops:
            if not self._gpu and op.type in _gpu_only_ops():
                raise NoCpuKernelError(f"{op.type} has no CPU kernel")
        case = with_exact_attributes(case)
        check_inferred_sizes(case)
        single, dtypes = build_model(case, single=True)
        feeds = [widen(feed) for feed in case.feeds]
        carries = case.is_chain and not self._gpu and not tolerance_of(case).flat
        large = extent_of(case) == "large"
        if carries and large:  # a predictor would hold every tensor of a model at once
            prepared = _op_by_op(case, Steps(case), with_magnitudes)
        else:
            prepared = self._whole(case, single, feeds, with_magnitudes and not carries)
            if carries and with_magnitudes:
                prepared = _agreeing(prepared, _op_by_op(case, Steps(case), True))
        if prepared.detail:
            return prepared
        arrays = prepared.expected[0]
        if len(case.ops) > 1 and _gpu_only_ops().isdisjoint(op.type for op in case.ops):
            arrays = {**Steps(case).to_mend(), **arrays}
        observed = {name: array.dtype.name for name, array in arrays.items()}
        if dtypes != observed:
            single, dtypes = build_model(case, single=True, observed=observed)
        model = single
        if any(a.dtype == np.float16 for a in (*case.feeds[0].values(), *case.weights.values())):
            model, dtypes = build_model(case, single=False, observed=observed)
        trace = Steps(case).trace() if case.needs_trace and not (self._gpu or large) else {}
        job = Job(case, model, single, dtypes)
        if crossing := crossing_ranges(case, prepared.expected):
            copying = self.prepare(split(case), with_magnitudes=False).job
            assert copying
            job = replace(job, model=copying.model, single=copying.single, crossing=crossing)
        if case.usage == "calibrated":
            job = replace(job, largest=largest_values([case.weights, *feeds, *prepared.expected]))
        return replace(prepared, job=job, trace=trace)

    def _whole(self, case: Case, single: Model, feeds: Sequence[Arrays], sized: bool) -> Prepared:
        predictor = native_predictor(case, single, gpu=self._gpu)
        expected: list[Arrays] = (
            [*map(predictor.run, feeds)] if self._gpu else run_within_limit(case, predictor, feeds)
        )

        def runner(weights: Arrays | None) -> Any:
            if weights is None:
                return predictor.run
            variant, _ = build_model(replace(case, weights=weights), single=True)
            return native_predictor(case, variant, gpu=self._gpu).run

        sizes = magnitudes(case, feeds, expected, runner) if sized else [{} for _ in feeds]
        return Prepared(case, expected=expected, magnitudes=sizes)

    def trace(self, case: Case, wanted: Collection[Tensor] | None) -> Trace:
        if case.is_pir:
            return PirSteps(case).trace(wanted)
        case = with_exact_attributes(case)
        check_inferred_sizes(case)
        return Steps(case).trace(wanted)

    def read_model(self, files: ModelFiles) -> SavedModel:
        return read_pir_model(files) if files.is_pir else read_model(files)

    def describe(self, op_type: str) -> OpProto:
        proto = op_proto(op_type)
        maker = framework().core.op_proto_and_checker_maker
        internal = {
            maker.kOpRoleAttrName(), maker.kOpRoleVarAttrName(), maker.kOpNameScopeAttrName(),
            maker.kOpCreationCallstackAttrName(), maker.kOpDeviceAttrName(), "with_quant_attr",
        }  # fmt: skip
        attrs = [attr for attr in proto.attrs if attr.name not in internal]
        defaults = framework().core.get_op_attrs_default_value(op_type.encode())
        plain = (bool, int, float, str, list)
        return OpProto(
            defaults={
                a.name: defaults[a.name] if isinstance(defaults.get(a.name), plain) else None
                for a in attrs
            },
            types={attr.name: ATTR_TYPES.get(attr.type) for attr in attrs},
            optional_inputs=[slot.name for slot in proto.inputs if slot.dispensable],
            slots=[slot.name for slot in (*proto.inputs, *proto.outputs)],
            other_attributes=[*internal, *framework().core.get_op_extra_attrs(op_type)],
        )


def _of_pir_ops(case: Case, sized: bool) -> Prepared:
    prepared = _op_by_op(case, steps := PirSteps(case), sized)
    if prepared.detail:
        return prepared
    trace = steps.trace() if case.needs_trace and extent_of(case) != "large" else {}
    return replace(prepared, job=steps.job(), trace=trace)


def _op_by_op(case: Case, steps: Steps, sized: bool) -> Prepared:
    if not sized:
        trace = steps.trace(case.wiring.fetched)
        plain: list[Arrays] = [
            {each.name: trace[each].arrays[number] for each in case.wiring.fetched}
            for number in range(len(case.feeds))
        ]
        return Prepared(case, expected=plain, magnitudes=[{} for _ in plain])
    try:
        known = under_older_names(case)
        carried = [carry(known, given, steps.run) for given in steps.starts()]
    except UnstableShapeError as error:
        return Prepared(case, detail=str(error))
    return Prepared(
        case,
        expected=[{name: each.outputs[name] for name in case.outputs} for each in carried],
        magnitudes=[each.sizes for each in carried],
        overflow=next((each.overflow for each in carried if each.overflow), ""),
    )


def _agreeing(whole: Prepared, stepped: Prepared) -> Prepared:
    for one, other in zip(whole.expected, stepped.expected, strict=False):
        for name, a in one.items():
            if a.shape != other[name].shape or not np.allclose(a, other[name], 1e-3, 1e-5, True):
                raise ValueError(
                    f"native Paddle gives another {name!r} when it runs an op at a time: "
                    "an op is random, or writes to memory that another tensor shares"
                )
    return replace(stepped, expected=whole.expected)


@cache
def _gpu_only_ops() -> frozenset[str]:
    kernels = framework().core._get_all_register_op_kernels()
    return frozenset(
        op for op, keys in kernels.items() if keys and not any("cpu" in k.lower() for k in keys)
    )
