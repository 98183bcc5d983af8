"""A case of PIR ops on the CPU, one op at a time."""

from __future__ import annotations

from typing import Any

from ....core.case import Arrays, Case
from ....core.program import Array
from ....core.saved import page_out
from ....core.wiring import Tensor, Traced
from ...base import Job, Model
from ..limits import check_shapes, room_for
from ..steps import Steps
from .program import Writer, load_program, program_text, result_types
from .runner import Runner


class PirSteps(Steps):
    """PIR infers no types for a loaded op, so they are the saved ones, mended by the runs."""

    def __init__(self, case: Case, runner: Runner) -> None:
        self._case, self._runner = case, runner
        self._types = {name: each for op in case.ops for name, each in result_types(op).items()}
        self._seen: dict[str, set[tuple[int, ...]]] = {}
        self._programs: dict[object, Any] = {}

    def run(self, index: int, inputs: Arrays) -> Arrays:
        """The outputs that are read or fetched: an op may leave the others unset."""
        wiring = self._case.wiring
        wanted = [
            t.name for t in wiring.writes[index] if t in wiring.readers or t in wiring.fetched
        ]
        key = (index, *((array.dtype, array.ndim) for array in inputs.values()))
        if key not in self._programs:
            self._programs[key] = self._program(index, inputs, wanted)
        with room_for(len(wanted) + 1):
            arrays = self._runner.run(self._programs[key], inputs)
        page_out()
        results = dict(zip(wanted, arrays, strict=True))
        check_shapes({name: array.shape for name, array in results.items()})
        for name, array in results.items():
            self._seen.setdefault(name, set()).add(array.shape)
            if self._types[name][0] != "float16":  # log declares integers, and gives floats
                self._types[name] = array.dtype.name, self._types[name][1]
        return results

    def _program(self, index: int, inputs: Arrays, outputs: list[str]) -> Any:
        op, writer = self._case.ops[index], Writer(single=True)
        for name, array in inputs.items():
            writer.add_input(name, (array.dtype.name, [-1] * array.ndim))
        writer.add_op(op, {name: [-1] * len(self._types[name][1]) for name in op.output_names})
        return load_program(writer.text(outputs))

    def _traced(self, tensor: Tensor, arrays: list[Array]) -> Traced:
        return Traced(arrays, self._shape(tensor.name), arrays[0].dtype.name)

    def _shape(self, name: str) -> tuple[int, ...]:
        """A dim that was saved as -1 stays so. A case that was made smaller has other sizes."""
        dims = zip(self._types[name][1], zip(*self._seen[name], strict=True), strict=False)
        return tuple(-1 if saved < 0 or len(set(seen)) > 1 else seen[0] for saved, seen in dims)

    def job(self) -> Job:
        """Once every feed has run."""
        case, shapes = self._case, {name: self._shape(name) for name in self._seen}
        model, single = (Model(program_text(case, shapes, single=s), ()) for s in (False, True))
        return Job(case, model, single, {name: self._types[name][0] for name in case.outputs})
