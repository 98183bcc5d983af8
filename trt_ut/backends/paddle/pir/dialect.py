"""The dialect of Paddle 3."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ....core.case import Case
from ....core.dims import Sizes
from ....core.features import extent_of
from ....core.program import ProgramConfig, TensorTypes
from ....core.saved import ModelFiles, SavedModel
from ....core.wiring import Tensor, Trace
from ....oracle.tolerances import tolerance_of
from ..dialect import Dialect, Prepared, op_by_op
from .importer import read_pir_model
from .runner import Runner
from .steps import PirSteps
from .tracing import traced


class Pir(Dialect):
    def spell(
        self, program: ProgramConfig, types: TensorTypes, sizes: Sizes
    ) -> ProgramConfig | None:
        if not program.call:
            raise TypeError("for a PIR op, sample_program must return what self.call gives")
        return traced(program, types, sizes)

    def prepare(self, case: Case, with_magnitudes: bool) -> Prepared:
        with Runner() as runner:
            steps = PirSteps(case, runner)
            prepared = op_by_op(case, steps, with_magnitudes and not tolerance_of(case).flat)
            if prepared.detail:
                return prepared
            trace = steps.trace() if case.needs_trace and extent_of(case) != "large" else {}
        return replace(prepared, job=steps.job(), trace=trace)

    def trace(self, case: Case, wanted: Collection[Tensor] | None) -> Trace:
        with Runner() as runner:
            return PirSteps(case, runner).trace(wanted)

    def read_model(self, files: ModelFiles) -> SavedModel:
        return read_pir_model(files)
