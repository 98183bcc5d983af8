"""An op module's class as a target."""

from __future__ import annotations

import inspect
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from hypothesis import assume

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.installed import import_paddle, is_paddle_3
from ..authoring.known import module_entries
from ..authoring.loading import load_module, op_classes, suite_folder
from ..authoring.mistakes import check_class, users_code
from ..authoring.strategies import Draw
from ..backends.paddle.reference import dialect
from ..backends.registry import MAIN_BACKEND, screens
from ..bugs.entry import EVERY_OP, Entry
from ..bugs.store import built_in_entries
from ..core.case import PRECISIONS, USAGES, Case
from ..core.features import extent_of
from ..core.options import Options
from ..core.pir import is_pir
from ..core.program import ProgramConfig
from ..core.split import crossing
from ..engine.target import Target
from ..execute.executor import drawing_reference
from ..generate.assemble import assemble, draw_settings
from ..generate.candidates import Candidates
from ..generate.feeds import LazyFeeds, stable_seed
from ..generate.kinds import FORM_RANKS, RESERVED, Kind, Reserved, draw_kind, emptiable, of_kind
from ..generate.near_misses import is_sound, near_miss
from ..generate.quantize import can_quantize, quantize

A = TypeVar("A")
R = TypeVar("R")
# Their builds time hundreds of kernels on the card, so two at once take longer than two in turn.
_CARD_BOUND = re.compile(r"conv|^(pd_op\.)?(matmul|bmm|einsum|rnn)|^mul")
_UNFOLDED = 3  # one case in so many, as a model has once any of its ops stays outside TensorRT
# A seed draws alike on every install. Bugs of Paddle2ONNX 2 cover whole ops, so they steer no draw.
_STEERING = {"paddle2onnx": "1.3.1"}
NEEDS_PADDLE_3 = "a module of a PIR op needs Paddle 3, which this install lacks"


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
        self.plentiful = not self.pattern
        entries = module_entries(self.op, self._test.known_bugs, self.path)
        self.known_bugs = [replace(entry, when=self._guarded(entry.when)) for entry in entries]
        built_in = self.path.resolve().is_relative_to(suite_folder().resolve())
        self.known_bugs += built_in_entries(self.op if built_in else EVERY_OP)
        self.precisions = [
            precision
            for precision in PRECISIONS
            if precision in (options.precision or PRECISIONS)
            and (precision != "int8" or test.quantized is not None)
        ]
        self.warning = "" if self.precisions else "the module has no int8 form"
        self.pir = is_pir(self.op)
        if self.pir and not is_paddle_3():
            self.precisions, self.warning = [], NEEDS_PADDLE_3
        self._of_source = bool(options.paddle_source)
        self._reserved = self._reserved_ranks()

    def _reserved_ranks(self) -> list[Reserved]:
        test = self._test
        has = {
            **dict.fromkeys(USAGES, not (test.pattern or self.pir)),
            "calibrated": test.quantized and "int8" in self.precisions,
            "empty": test.empty_cases,
            "large": test.large_cases,
            "huge": test.huge_cases and "fp16" in self.precisions,
            "non-finite": test.non_finite_cases,
            "infinite": test.infinite_cases and not test.non_finite_cases,
        }
        forms = zip(FORM_RANKS, map(self._guarded, test.must_draw), strict=False)
        own = (each for each in RESERVED if all(has.get(name, True) for name in each.kind))
        return [
            *(each.preferring(self.must_convert) for each in own),
            *(Reserved(rank, Kind(), partial(_holds, form)) for rank, form in forms),
        ]

    def candidates(self) -> Candidates:
        if self.pir and self.precisions:
            import_paddle()  # not within a strategy, where Hypothesis minds its use of `random`
        build, key = self._guarded(self._draw_case), (self._seed, self.op)
        return Candidates(build, key, self._reserved, self._is_known)

    def _is_known(self, case: Case, kind: Kind) -> bool:
        """On any backend that runs such a case, whichever are scanned. Screens have many more."""
        usage = kind.twist in USAGES
        bugs = (each for each in self.known_bugs if not usage or MAIN_BACKEND in each.backends)
        bugs = (each for each in bugs if each.allows(_STEERING))
        return any(each.when(case) for each in bugs if not all(map(screens, each.backends)))

    def known_bugs_of(self, name: str) -> Sequence[Entry]:
        return built_in_entries(name)

    def must_convert(self, case: Case) -> bool:
        return bool(self._guarded(self._test.must_convert)(case))

    def _draw_case(self, draw: Draw) -> Case:
        assume(self.precisions)
        extent, twist = kind = draw_kind(draw) if self._reserved else Kind()
        assume(kind == Kind() or any(kind == each.kind for each in self._reserved))
        test, settings = self._test, of_kind(draw_settings(draw, self.precisions), kind)
        draw.large, draw.values = settings.large, twist if twist == settings.mix else "plain"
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
            if twist != "calibrated":
                program = quantize(program, test.quantized, draw)
        if extent == "empty":
            dims = emptiable(program, draw.kept_filled)
            assume(dims and not settings.static)
            settings = replace(settings, empty=draw.choice(*dims))
        tolerance = test.tolerances.get(settings.precision)
        seed = stable_seed(self._seed, self.op)
        case = assemble(program, dialect(self.pir).spell, settings, seed, tolerance)
        assume(case.feeds[0])  # a program of weights alone is folded away before any engine
        assume(extent == "small" or extent == extent_of(case))
        # The module's recipes run when a feed is first read.
        feeds = LazyFeeds(len(case.feeds), self._guarded(case.feeds.__getitem__))
        case = replace(case, feeds=feeds, graph=test.pattern, pattern=self.op * test.pattern)
        assume(_has_twist(case, twist))
        if self._of_source and case.usage == "plain" and draw.flag(_UNFOLDED):
            case = replace(case, usage="unfolded")
        if case.needs_trace or missed:
            trace = drawing_reference().trace(case)
            assume(not missed or is_sound(program, trace))
            case.trace.update(trace or {})
        return case

    def _guarded(self, function: Callable[[A], R]) -> Callable[[A], R]:
        def guarded(argument: A) -> R:
            with users_code(self.op, self.path), np.errstate(invalid="ignore"):  # cases hold NaN
                return function(argument)

        return guarded


def _holds(form: Callable[[Case], object], case: Case) -> bool:
    return bool(form(case))


def _has_twist(case: Case, twist: str) -> bool:
    """A recipe may have no place for NaN or infinities, and a program nothing to pass on."""
    if twist in ("non-finite", "infinite"):
        groups = itertools.chain([case.weights], case.feeds)
        return not all(np.isfinite(array).all() for each in groups for array in each.values())
    return bool(crossing(case)) or not twist.startswith("split")
