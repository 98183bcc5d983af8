"""A saved model as a target."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..backends.packages import JSON_REMEDY
from ..backends.registry import pir_refusal
from ..core.blocks import FlowOp, every_op
from ..core.case import Case
from ..core.errors import UsageError
from ..core.inference_yml import NAME, stated_beside
from ..core.options import Options
from ..core.saved import ModelFiles, SavedModel
from ..engine.backend_scan import BackendScan
from ..engine.events import Event, Harvested
from ..execute.executor import Executor
from ..generate.model_inputs import model_case, shape_text
from ..generate.model_parts import parts_of
from ..report.display import count
from ..report.terminal import Terminal
from ..triage.smaller import resized, size_changes, with_random_weights
from .alone import walk
from .given import GivenCases
from .model_lanes import Check, OpCheck, PartCheck, run_checks

_CONTROL_FLOW = (
    "it has control flow, whose own conversion is not judged: {}. The ops around it, and those "
    "of each block, are judged apart, on the values that reach them in native Paddle."
)
_NOT_REACHED = (
    "no feed reached these, so they are not judged: {}. "
    "Give inputs that lead there, with --input or --shape."
)


@dataclass
class ModelTarget(GivenCases):
    saved: ModelFiles
    shapes: list[str]
    inputs: list[str]
    harvest: bool
    terminal: Terminal
    lanes: int = 1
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
        note = f"{len(case.feeds)} feeds of {values}, within {chosen}"
        note += f", as {NAME} says" * bool(beside.shapes and not (self.shapes or self.inputs))
        self._note(scans, note)
        precisions = options.precision or ("fp32",)
        if saved.flow:
            cases = self._parts(saved, case, scans, precisions)
        else:
            cases = [("", replace(case, precision=name)) for name in precisions]
        first = [each for _, each in cases if self.harvest and each.precision == precisions[0]]
        alone = _harvested(first, executor)
        harvest = [replace(each, precision=name) for name in precisions for each in alone]
        yield Harvested(harvest)
        checks: list[Check] = []
        for scan in scans:
            checks += [PartCheck(scan, each, part, options.shrink_runs) for part, each in cases]
            checks += [OpCheck(scan, each) for each in harvest]
        if checks:
            yield from run_checks(checks, self.lanes, self.terminal)

    def _parts(
        self, saved: SavedModel, fed: Case, scans: Sequence[BackendScan], precisions: Sequence[str]
    ) -> list[tuple[str, Case]]:
        """Of a model with control flow: the cases of each block that its feeds reach, by name."""
        assert saved.flow
        self.terminal.step("following the control flow")
        visits = scans[0].judge.executor.follow(saved, fed.feeds, pir=self.saved.is_pir).visits
        parts = list(parts_of(saved.flow, saved.fixed_weights))
        flow = Counter(op.type for op in every_op(saved.flow.ops) if isinstance(op, FlowOp))
        listed = ", ".join(f"{n} {op}" for op, n in flow.items())
        self._note(scans, _CONTROL_FLOW.format(listed))
        if missed := [each for each in parts if each.block.name not in visits]:
            listed = "; ".join(f"{each.name} ({count(len(each.kept), 'op')})" for each in missed)
            self._note(scans, _NOT_REACHED.format(listed))
        for scan in scans:
            scan.unjudged += [each.name for each in missed]
        return [
            (p.name, case) for name in precisions for p in parts for case in p.cases(visits, name)
        ]

    def _note(self, scans: Sequence[BackendScan], text: str) -> None:
        scans[0].notes.append(note := f"{self.op}: {text}")
        self.terminal.say(note)


def _name(program: Path) -> str:
    """That of its folder, if the file's own says nothing."""
    plain = program.stem in ("__model__", "model", "inference")
    return (program.parent.name if plain else "") or program.stem


def _harvested(models: Sequence[Case], executor: Executor) -> list[Case]:
    """Each distinct op, at small sizes where Paddle takes those, and with other weights."""
    found: dict[str, Case] = {}
    seen = set[str]()
    for model in models:
        # In half, so that the values suit either precision.
        for index, prepared in walk(replace(model, precision="fp16"), executor):
            case, op = prepared.case, model.ops[index]
            sizes = [model.weights[n].shape if n in model.weights else None for n in op.input_names]
            kind = repr((op.type, op.attrs, list(op.inputs), sizes))
            if kind in seen or not case.feeds[0]:
                continue
            seen.add(kind)
            small = resized(case, change) if (change := next(size_changes(case), None)) else case
            case = with_random_weights(small if executor.trace(small) else case)
            shapes = [*case.ranges.values(), *(array.shape for array in case.weights.values())]
            found.setdefault(repr((case.op.type, case.attrs, shapes)), case)
    return list(found.values())
