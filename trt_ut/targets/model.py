"""A saved model as a target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..backends.registry import pir_refusal
from ..core.case import Case
from ..core.errors import UsageError
from ..core.graph import cut, edge_of, needed_from_others
from ..core.options import Options
from ..core.saved import ModelFiles
from ..engine.events import Harvested, Started
from ..engine.judge import Judge
from ..engine.model_scan import ModelScan
from ..engine.scan import Events
from ..execute.executor import Executor
from ..generate.model_inputs import model_case, shape_text
from ..triage.smaller import resized, size_changes, with_random_weights
from .given import GivenCases

_OTHERWISE = "For the others, save it as .pdmodel, with FLAGS_enable_pir_api=0 in the environment."


@dataclass(frozen=True)
class ModelCheck:
    files: ModelFiles
    options: Options
    shapes: list[str]
    inputs: list[str]
    harvest: bool

    def __call__(
        self, executor: Executor, step: Callable[[str], None], tell: Callable[[str], None]
    ) -> Events:
        program, options = self.files.program, self.options
        for backend in executor.backends if self.files.is_pir else ():
            if refusal := pir_refusal(backend):
                raise UsageError(f"{program}: {refusal}. {_OTHERWISE}")
        step(f"reading {program.name}")
        case = model_case(executor.read_model(self.files), self.shapes, self.inputs, options.seed)
        target = GivenCases(_name(program), program, case)
        machine = executor.machine()
        chosen = " ".join(
            f"--shape {shape_text(*pair)}" for pair in case.ranges.items() if pair[1].opt
        )
        values = "values from --input where given, else random" if self.inputs else "random values"
        tell(told := f"{target.op}: {len(case.feeds)} feeds of {values}, within {chosen}")
        machine.notes.append(told)
        yield Started(target.op, machine)
        precisions = options.precision or ("fp32",)
        alone = _harvested(case, executor) if self.harvest else []
        harvest = [replace(each, precision=name) for name in precisions for each in alone]
        yield Harvested(harvest)
        for backend in executor.backends:
            scan = ModelScan(Judge(target, executor, backend), options, step, tell)
            yield from scan.run((replace(case, precision=name) for name in precisions), harvest)


def _name(program: Path) -> str:
    """That of its folder, if the file's own says nothing."""
    plain = program.stem in ("__model__", "model", "inference")
    return (program.parent.name if plain else "") or program.stem


def _harvested(model: Case, executor: Executor) -> list[Case]:
    """Each distinct op, at small sizes where Paddle takes those, and with other weights."""
    found: dict[str, Case] = {}
    half = replace(model, precision="fp16")  # so that the values suit either precision
    first: dict[str, int] = {}
    for index, op in enumerate(model.ops):
        weights = [model.weights[n].shape if n in model.weights else None for n in op.input_names]
        first.setdefault(repr((op.type, op.attrs, list(op.inputs), weights)), index)
    for index in first.values():
        trace = executor.trace(model, needed_from_others(model, [index]))
        if trace is None or not (outputs := edge_of(model, {index})):
            continue
        case = cut(half, [index], outputs, trace)
        small = resized(case, sizes) if (sizes := next(size_changes(case), None)) else case
        case = with_random_weights(small if executor.trace(small) else case)
        shapes = [*case.ranges.values(), *(array.shape for array in case.weights.values())]
        if case.feeds[0]:
            found.setdefault(repr((case.op.type, case.attrs, shapes)), case)
    return list(found.values())
