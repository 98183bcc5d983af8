"""A saved model as a target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..backends.packages import JSON_REMEDY
from ..backends.registry import pir_refusal
from ..core.case import Case
from ..core.errors import UsageError
from ..core.graph import cut, edge_of, needed_from_others
from ..core.inference_yml import NAME, stated_beside
from ..core.options import Options
from ..core.saved import ModelFiles
from ..engine.backend_scan import BackendScan
from ..engine.events import Event, Harvested, Judged
from ..execute.executor import Executor
from ..generate.candidates import Candidate
from ..generate.model_inputs import model_case, shape_text
from ..report.terminal import Terminal
from ..triage.smaller import resized, size_changes, with_random_weights
from .given import GivenCases
from .model_check import ModelCheck


@dataclass
class ModelTarget(GivenCases):
    saved: ModelFiles
    shapes: list[str]
    inputs: list[str]
    harvest: bool
    terminal: Terminal
    model = True

    def __post_init__(self) -> None:
        super().__init__(_name(self.saved.program), self.saved.program)

    def steps(self, scans: Sequence[BackendScan], options: Options) -> Iterator[Event]:
        executor = scans[0].judge.executor
        for backend in executor.backends if self.saved.is_pir else ():
            if refusal := pir_refusal(backend, executor.info(backend)):
                raise UsageError(f"{self.path}: {refusal}. {JSON_REMEDY}")
        self.terminal.step(f"reading {self.path.name}")
        beside, saved = stated_beside(self.path), executor.read_model(self.saved)
        case = model_case(saved, self.shapes, self.inputs, options.seed, beside)
        chosen = " ".join(
            f"--shape {shape_text(*pair)}" for pair in case.ranges.items() if pair[1].opt
        )
        sources = " or ".join(["--input"] * bool(self.inputs) + [NAME] * bool(beside.values))
        values = f"values from {sources} where given, else random" if sources else "random values"
        note = f"{self.op}: {len(case.feeds)} feeds of {values}, within {chosen}"
        note += f", as {NAME} says" * bool(beside.shapes and not (self.shapes or self.inputs))
        self.terminal.say(note)
        scans[0].notes.append(note)
        precisions = options.precision or ("fp32",)
        alone = _harvested(case, executor) if self.harvest else []
        harvest = [replace(each, precision=name) for name in precisions for each in alone]
        yield Harvested(harvest)
        for each in scans:
            for name in precisions:
                model = replace(case, precision=name)
                yield from ModelCheck(each, model, options.shrink_runs, self.terminal).run()
            for number, op in enumerate(harvest, 1):
                self.terminal.step(f"{each.backend}: op {number} of {len(harvest)} alone")
                yield Judged(each.backend, each.culprits.add(Candidate(op), each.judge(op)))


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
