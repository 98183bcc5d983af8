"""What a scan needs of an op module, with the module's own mistakes turned into clear errors."""

from __future__ import annotations

import contextlib
import inspect
import traceback
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hypothesis import assume
from hypothesis.errors import UnsatisfiedAssumption

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.known import KnownBug
from ..authoring.mistakes import check_members
from ..authoring.strategies import Draw
from ..core.case import PRECISIONS, Case
from ..core.errors import TrtUtError, UsageError
from ..core.files import load_case
from ..core.program import ProgramConfig
from ..execute.classify import Check
from ..generate.assemble import assemble, draw_settings
from ..generate.candidates import Candidates
from ..generate.feeds import stable_seed
from ..generate.quantize import can_quantize, quantize
from ..workers.pool import OutOfTimeError

_PACKAGE = Path(__file__).parents[1]


class Subject:
    """One op under one seed and choice of precisions."""

    #: Whether the candidates may be drawn in another thread, while an earlier op runs.
    draws_ahead = True

    def __init__(
        self, test: type[TrtLayerAutoScanTest], seed: int = 0, precisions: Sequence[str] = ()
    ) -> None:
        self.op, self.seed = test.op, seed
        self.path = Path(inspect.getfile(test))
        with self.blame():
            self.test = test()
            check_members(self.test)
        self.precisions = [
            precision
            for precision in PRECISIONS
            if precision in (precisions or PRECISIONS)
            and (precision != "int8" or test.quantized is not None)
        ]
        #: Why the op has no candidates, if it has none.
        self.skip_reason = "" if self.precisions else "the module has no int8 form"

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self._draw_case, (self.seed, self.op))

    def _draw_case(self, draw: Draw) -> Case:
        assume(self.precisions)
        settings = draw_settings(draw, self.precisions)
        with self.blame():
            program = self.test.sample_program(draw)
            if not isinstance(program, ProgramConfig):
                raise TypeError(f"sample_program returned {program!r}, not a ProgramConfig")
            if settings.precision == "int8" and self.test.quantized:
                assume(can_quantize(program, self.test.quantized))
                program = quantize(program, self.test.quantized, draw)
            tolerance = self.test.tolerances.get(settings.precision)
            case = assemble(program, settings, stable_seed(self.seed, self.op), tolerance)
            assume(case.feeds[0])  # a program of weights alone is folded away before any engine
            return case

    def must_convert(self, case: Case) -> bool:
        with self.blame():
            return bool(self.test.must_convert(case))

    def own_check(self, case: Case) -> Check | None:
        """A comparison that has the last word on this case's shapes and values."""
        return None

    def matches(self, bug: KnownBug, case: Case) -> bool:
        with self.blame():
            return bool(bug.when(case))

    def pinned_case(self, bug: KnownBug) -> Case:
        return load_case(self.path.parent / bug.case)

    @contextlib.contextmanager
    def blame(self) -> Iterator[None]:
        """Report an exception as a fault of the op module, with the line that it came from."""
        try:
            yield
        except (UnsatisfiedAssumption, TrtUtError, OutOfTimeError):
            raise
        except (Exception, SystemExit) as error:
            raise UsageError(f"{self.op}: {describe_error(error, self.path)}") from None


def describe_error(error: BaseException, fallback: Path) -> str:
    """An exception in one line, with the innermost place that is the user's own code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "test_cases" in frame.filename
        or not (
            Path(frame.filename).is_relative_to(_PACKAGE)
            or "/lib/python" in frame.filename
            or frame.filename.startswith("<")
        )
    ]
    where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else fallback
    return f"{where}: {type(error).__name__}: {error}"
