"""The dialect of Paddle 3."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ....core.case import Arrays, Case
from ....core.dims import Sizes
from ....core.features import extent_of
from ....core.pir import case_as_legacy
from ....core.program import ProgramConfig, TensorTypes
from ....core.saved import ModelFiles, SavedModel
from ....core.wiring import Tensor, Trace
from ....oracle.magnitude import Run, magnitudes
from ....oracle.tolerances import tolerance_of
from ...base import Job
from ..dialect import Dialect, Prepared, op_by_op
from ..limits import room_for
from ..model import widen
from .importer import read_pir_model
from .program import load_program, program_text, result_types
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

    def prepare(self, case: Case, with_magnitudes: bool, quick: bool) -> Prepared:
        sized = with_magnitudes and not tolerance_of(case).flat
        with Runner() as runner:
            steps = PirSteps(case, runner)
            prepared = op_by_op(case, steps, sized and case.is_chain, quick)
            if prepared.detail:
                return prepared
            if sized and not case.is_chain:
                sizes = _of_one_op(case, steps, prepared.expected, quick)
                prepared = replace(prepared, magnitudes=sizes)
            trace = steps.trace() if case.needs_trace and extent_of(case) != "large" else {}
        return replace(prepared, job=_mended(steps.job(), prepared.expected[0]), trace=trace)

    def shapes(self, case: Case) -> list[Mapping[str, Sequence[int]]]:
        return [{name: shape for name, (_, shape) in result_types(op).items()} for op in case.ops]

    def trace(self, case: Case, wanted: Collection[Tensor] | None) -> Trace:
        with Runner() as runner:
            return PirSteps(case, runner).trace(wanted)

    @contextmanager
    def running(self, case: Case) -> Iterator[Run]:
        """As one program, since a loop would start each op's executor anew in every turn."""
        types = {name: each for op in case.ops for name, each in result_types(op).items()}
        shapes = {name: (-1,) * len(shape) for name, (_, shape) in types.items()}
        inputs = {name: (-1,) * array.ndim for name, array in case.feeds[0].items()}
        text = program_text(replace(case, declared_shapes=inputs), shapes, single=True)
        program = load_program(text)

        def run(feed: Arrays) -> Arrays:
            with room_for(len(shapes) + 1):
                return dict(zip(case.outputs, runner.run(program, feed), strict=True))

        with Runner() as runner:
            yield run

    def read_model(self, files: ModelFiles) -> SavedModel:
        return read_pir_model(files)


def _mended(job: Job, outputs: Arrays) -> Job:
    """Paddle infers some dtypes wrongly, as int32 for the logarithm of an int32."""
    dtypes = dict(job.output_dtypes)
    for name, array in outputs.items():
        if dtypes[name].replace("float16", "float32") != array.dtype.name:
            dtypes[name] = array.dtype.name
    return replace(job, output_dtypes=dtypes)


def _of_one_op(
    case: Case, steps: PirSteps, expected: Sequence[Arrays], quick: bool
) -> list[Arrays]:
    """The magnitudes, and so the allowance, that the same legacy op has."""

    def runner(weights: Arrays | None) -> Run:
        given = widen(weights or case.weights)
        return lambda feed: steps.run(0, {**given, **feed})

    return magnitudes(
        case_as_legacy(case), [*map(widen, case.feeds)], expected, runner, quick=quick
    )
