"""The dialect of Paddle 2's op descriptions."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ...core.case import Arrays, Case
from ...core.dims import Sizes, resolve
from ...core.features import extent_of
from ...core.program import ProgramConfig, TensorTypes
from ...core.saved import ModelFiles, SavedModel
from ...core.split import crossing_ranges, split
from ...core.wiring import Tensor, Trace
from ...oracle.magnitude import Run, largest_values, magnitudes
from ...oracle.tolerances import tolerance_of
from ..base import Job, Model
from .dialect import Dialect, Prepared, op_by_op
from .importer import read_model
from .limits import check_inferred_sizes, room_for, run_within_limit
from .model import build_model, core, inferred, widen, with_exact_attributes
from .predictor import native_predictor
from .steps import Steps


class NoCpuKernelError(Exception):
    """An op of the case exists on the GPU only."""


@dataclass(frozen=True)
class Legacy(Dialect):
    gpu: bool

    def spell(self, program: ProgramConfig, types: TensorTypes, sizes: Sizes) -> ProgramConfig:
        ops = [
            replace(op, attrs={name: resolve(value, sizes) for name, value in op.attrs.items()})
            for op in program.ops
        ]
        return replace(program, ops=ops)

    def prepare(self, case: Case, with_magnitudes: bool, quick: bool) -> Prepared:
        for op in case.ops:
            if not self.gpu and op.type in _gpu_only_ops():
                raise NoCpuKernelError(f"{op.type} has no CPU kernel")
        case = with_exact_attributes(case)
        check_inferred_sizes(case)
        single, dtypes = build_model(case, single=True)
        feeds = [widen(feed) for feed in case.feeds]
        carries = case.is_chain and not self.gpu and not tolerance_of(case).flat
        large = extent_of(case) == "large"
        if carries and large:  # a predictor would hold every tensor of a model at once
            prepared = op_by_op(case, Steps(case), with_magnitudes, quick)
        else:
            prepared = self._whole(case, single, feeds, with_magnitudes and not carries, quick)
            if carries and with_magnitudes:
                prepared = _agreeing(prepared, op_by_op(case, Steps(case), True, quick))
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
        trace = Steps(case).trace() if case.needs_trace and not (self.gpu or large) else {}
        job = Job(case, model, single, dtypes)
        if crossing := crossing_ranges(case, prepared.expected):
            copying = self.prepare(split(case), with_magnitudes=False, quick=False).job
            assert copying
            job = replace(job, model=copying.model, single=copying.single, crossing=crossing)
        if case.usage == "calibrated":
            job = replace(job, largest=largest_values([case.weights, *feeds, *prepared.expected]))
        return replace(prepared, job=job, trace=trace)

    def _whole(
        self, case: Case, single: Model, feeds: Sequence[Arrays], sized: bool, quick: bool
    ) -> Prepared:
        predictor = native_predictor(case, single, gpu=self.gpu)
        expected: list[Arrays] = (
            [*map(predictor.run, feeds)] if self.gpu else run_within_limit(case, predictor, feeds)
        )

        def runner(weights: Arrays | None) -> Any:
            if weights is None:
                return predictor.run
            variant, _ = build_model(replace(case, weights=weights), single=True)
            return native_predictor(case, variant, gpu=self.gpu).run

        sizes = (
            magnitudes(case, feeds, expected, runner, quick=quick) if sized else [{} for _ in feeds]
        )
        return Prepared(case, expected=expected, magnitudes=sizes)

    def shapes(self, case: Case) -> list[Mapping[str, Sequence[int]]]:
        return [op.shapes for op in inferred(with_exact_attributes(case))]

    def trace(self, case: Case, wanted: Collection[Tensor] | None) -> Trace:
        case = with_exact_attributes(case)
        check_inferred_sizes(case)
        return Steps(case).trace(wanted)

    @contextmanager
    def running(self, case: Case) -> Iterator[Run]:
        steps = Steps(with_exact_attributes(case))

        def run(feed: Arrays) -> Arrays:
            live = dict(feed)
            for index, op in enumerate(case.ops):
                with room_for(len(op.output_names) + 1):
                    live |= steps.run(index, {name: live[name] for name in op.input_names})
            return {name: live[name] for name in case.outputs}

        yield run

    def read_model(self, files: ModelFiles) -> SavedModel:
        return read_model(files)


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
    kernels = core._get_all_register_op_kernels()
    return frozenset(
        op for op, keys in kernels.items() if keys and not any("cpu" in k.lower() for k in keys)
    )
