"""What is done in one way for legacy ops, and in another for PIR's."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from ...core.case import Arrays, Case
from ...core.dims import Sizes
from ...core.outcomes import Outcome
from ...core.pir import case_as_legacy
from ...core.program import ProgramConfig, TensorTypes
from ...core.saved import ModelFiles, SavedModel
from ...core.wiring import Tensor, Trace
from ...oracle.carry import UnstableShapeError, carry
from ...oracle.magnitude import Run
from ..base import Job
from .steps import Steps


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
    sized: bool = True  # whether the full magnitudes were asked for


class Dialect(Protocol):
    """`spell` runs in the process that draws cases, and the others in the reference's worker."""

    def spell(
        self, program: ProgramConfig, types: TensorTypes, sizes: Sizes
    ) -> ProgramConfig | None:
        """An op module's program with its ops as a case holds them. None if it has none then."""

    def prepare(self, case: Case, with_magnitudes: bool, quick: bool) -> Prepared:
        """Run it in native Paddle. `quick` magnitudes take fewer runs, and are smaller."""

    def shapes(self, case: Case) -> list[Mapping[str, Sequence[int]]]:
        """Of each op's results, as Paddle knows them before a run."""

    def trace(self, case: Case, wanted: Collection[Tensor] | None) -> Trace:
        """By default, of every tensor that is read or fetched."""

    def running(self, case: Case) -> AbstractContextManager[Run]:
        """Gives its outputs for one feed after another, of any sizes. It has no weights."""

    def read_model(self, files: ModelFiles) -> SavedModel:
        """Nothing in it is run."""


def op_by_op(case: Case, steps: Steps, sized: bool, quick: bool) -> Prepared:
    if not sized:
        trace = steps.trace(case.wiring.fetched)
        plain: list[Arrays] = [
            {each.name: trace[each].arrays[number] for each in case.wiring.fetched}
            for number in range(len(case.feeds))
        ]
        return Prepared(case, expected=plain, magnitudes=[{} for _ in plain])
    try:
        known = case_as_legacy(case)
        carried = [carry(known, given, steps.run, quick=quick) for given in steps.starts()]
    except UnstableShapeError as error:
        return Prepared(case, detail=str(error))
    return Prepared(
        case,
        expected=[{name: each.outputs[name] for name in case.outputs} for each in carried],
        magnitudes=[each.sizes for each in carried],
        overflow=next((each.overflow for each in carried if each.overflow), ""),
    )
