"""The op modules' programs from which graphs are put together."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from functools import partial

from ..authoring.strategies import Draw
from ..core.dims import resolve
from ..core.program import ProgramConfig
from ..oracle.detections import asks_for_padding
from .choices import Tape, play
from .feeds import stable_seed
from .joining import Template

_DRAWS = 60
_WIDE_ONE_IN = 8  # Paddle casts such an input with a kernel of its own, which some cards lack
Form = tuple[int, str]  # a rank and a dtype


class Templates:
    """An op's are drawn when they are first needed, and depend on the seed alone."""

    def __init__(self, modules: Mapping[str, Callable[[Draw], ProgramConfig]], seed: int) -> None:
        self._modules, self._seed = modules, seed
        self.ops = list(modules)
        self._drawn: dict[str, list[Template]] = {}
        self._inputs: dict[str, dict[Form, list[tuple[Template, str]]]] = {}

    def of(self, op: str) -> list[Template]:
        if op not in self._drawn:
            rng = partial(stable_seed, self._seed, "graphs", op)
            tapes = (Tape((), random.Random(rng(number))) for number in range(_DRAWS))
            programs = [each for _, each in play(self._modules[op], tapes) if _suits_a_graph(each)]
            usual = [p for n, p in enumerate(programs) if not (n % _WIDE_ONE_IN and _is_wide(p))]
            self._drawn[op] = [Template(op, program) for program in usual]
        return self._drawn[op]

    def taking(self, op: str, form: Form) -> list[tuple[Template, str]]:
        """Each with the name of its tensor of that form."""
        if op not in self._inputs:
            inputs = self._inputs.setdefault(op, {})
            for template in self.of(op):
                for name in template.open:
                    tensor = template.program.tensors[name]
                    inputs.setdefault((tensor.rank, tensor.dtype), []).append((template, name))
        return self._inputs[op].get(form, [])


def _suits_a_graph(program: ProgramConfig) -> bool:
    """It is small, and has no level of detail, tensor in half or layout that is TensorRT's own."""
    return not any(map(asks_for_padding, program.ops)) and not any(
        each.lod or each.dtype == "float16" or max(resolve(each.shape, {}), default=0) > 64
        for each in program.tensors.values()
    )


def _is_wide(program: ProgramConfig) -> bool:
    return any(each.dtype.endswith("64") and not each.weight for each in program.tensors.values())
