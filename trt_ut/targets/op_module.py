"""An op module's class as a target."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hypothesis import assume

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.known import module_entries
from ..authoring.loading import built_in_entries, load_module, op_classes
from ..authoring.mistakes import check_class, users_code
from ..authoring.strategies import Draw
from ..core.case import PRECISIONS, Case
from ..core.entry import Entry
from ..core.features import extent_of
from ..core.options import Options
from ..core.program import ProgramConfig
from ..engine.target import Target
from ..execute.executor import drawing_reference
from ..generate.assemble import assemble, draw_settings
from ..generate.candidates import Candidates
from ..generate.extents import draw_extent, emptiable
from ..generate.feeds import LazyFeeds, stable_seed
from ..generate.near_misses import is_sound, near_miss
from ..generate.quantize import can_quantize, quantize

A = TypeVar("A")
R = TypeVar("R")
# Their builds time hundreds of kernels on the card, so two at once take longer than two in turn.
_CARD_BOUND = re.compile(r"conv|^(matmul|mul|bmm|einsum|rnn)")


def claims(path: Path) -> bool:
    return path.suffix == ".py"


def load(path: Path, options: Options) -> list[OpTarget]:
    module = load_module(path)
    return [OpTarget(test, options) for test in op_classes(module)] if module else []


class OpTarget(Target):
    """One op under one seed and choice of precisions."""

    def __init__(
        self,
        test: type[TrtLayerAutoScanTest],
        options: Options,
        instance: TrtLayerAutoScanTest | None = None,
    ) -> None:
        self.op, self.name, self.path = test.op, test.__name__, Path(inspect.getfile(test))
        self._seed, self.concurrent = options.seed, not _CARD_BOUND.search(test.op)
        with users_code(self.op, self.path):
            self._test = instance or test()
            check_class(self._test)
        self.no_effect, self.pattern = self._test.no_effect, self._test.pattern
        entries = module_entries(self.op, self._test.known_bugs, self.path)
        self.known_bugs = [replace(entry, when=self._guarded(entry.when)) for entry in entries]
        self.precisions = [
            precision
            for precision in PRECISIONS
            if precision in (options.precision or PRECISIONS)
            and (precision != "int8" or test.quantized is not None)
        ]
        self.warning = "" if self.precisions else "the module has no int8 form"
        wanted = {"empty": self._test.empty_cases, "large": self._test.large_cases}
        self._extents = [extent for extent in wanted if wanted[extent]]

    def candidates(self) -> Candidates:
        return Candidates(self._guarded(self._draw_case), (self._seed, self.op), self._extents)

    def known_bugs_of(self, name: str) -> Sequence[Entry]:
        return built_in_entries(name)

    def must_convert(self, case: Case) -> bool:
        return bool(self._guarded(self._test.must_convert)(case))

    def _draw_case(self, draw: Draw) -> Case:
        assume(self.precisions)
        extent = draw_extent(draw) if self._extents else "small"
        assume(extent in ("small", *self._extents))
        draw.large = extent == "large"
        test, settings = self._test, replace(draw_settings(draw, self.precisions), large=draw.large)
        assume(extent == "small" or settings.precision != "int8")  # it builds too slowly
        program = test.sample_program(draw)
        if not isinstance(program, ProgramConfig):
            raise TypeError(f"sample_program returned {program!r}, not a ProgramConfig")
        exact = program
        if test.pattern:
            program = near_miss(program, draw, drawing_reference().describe)
            settings = replace(settings, fetch=0, half_io=False, device=False)
        missed = program is not exact
        if settings.precision == "int8" and test.quantized:
            assume(can_quantize(program, test.quantized))
            program = quantize(program, test.quantized, draw)
        if extent == "empty":
            dims = emptiable(program, draw.kept_filled)
            assume(dims and not settings.static)
            settings = replace(settings, empty=draw.choice(*dims))
        tolerance = test.tolerances.get(settings.precision)
        case = assemble(program, settings, stable_seed(self._seed, self.op), tolerance)
        assume(case.feeds[0])  # a program of weights alone is folded away before any engine
        assume(extent == "small" or extent == extent_of(case))
        # The module's recipes run when a feed is first read.
        feeds = LazyFeeds(len(case.feeds), self._guarded(case.feeds.__getitem__))
        case = replace(case, feeds=feeds, graph=test.pattern, pattern=self.op * test.pattern)
        if case.needs_trace or missed:
            trace = drawing_reference().trace(case)
            assume(not missed or is_sound(program, trace))
            case.trace.update(trace or {})
        return case

    def _guarded(self, function: Callable[[A], R]) -> Callable[[A], R]:
        def guarded(argument: A) -> R:
            with users_code(self.op, self.path):
                return function(argument)

        return guarded
