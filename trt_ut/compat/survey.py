"""One pass over an in-tree module, to learn its ops and the outlines of their cases."""

from __future__ import annotations

import unittest
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..authoring.mistakes import describe_error
from ..core.case import Case
from ..core.errors import TrtUtError
from ..core.schema import FieldError
from ..core.verdict import Check
from .harness import Recording, Trial
from .loading import Method, load_methods
from .translate import op_under_test, translate


@dataclass(frozen=True, eq=False)
class Preview:
    """Where to find a trial again, and what it looks like."""

    method: Method
    place: tuple[int, int]
    subject: int
    outline: Case
    check: Check | None

    @property
    def expects_engine(self) -> bool:
        return not self.outline.expected_nodes or self.outline.expected_nodes[0] > 0


@dataclass
class Part:
    """What becomes a scan item: a module's trials of one op, or a test that has none."""

    op: str
    name: str = "programs"
    previews: list[Preview] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str = ""


@cache
def survey(path: Path, seed: int) -> list[Part]:
    """A fault of the module becomes a part, so that the other modules still run."""
    module = path.stem.removeprefix("test_").removeprefix("trt_convert_")
    try:
        methods = load_methods(path)
    except TrtUtError:
        raise
    except (Exception, SystemExit) as error:
        return [_broken(Part(module, "module"), error, path)]
    if not methods:
        return [Part(module, "module", notes=[f"{path.name} compares nothing: it has no test"])]
    by_op: dict[str, Part] = {}
    without_trials = [_survey_method(method, module, seed, by_op) for method in methods]
    return [*by_op.values(), *filter(None, without_trials)]


def _broken(part: Part, error: BaseException, path: Path) -> Part:
    """To need more of Paddle than the stand-ins offer is a reason to skip, and no fault."""
    if isinstance(error, unittest.SkipTest):
        part.notes = [f"{path.name} compares nothing: unittest skips it: {error}"]
    elif isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "paddle":
        part.notes = [f"{path.name} compares nothing: it needs the real Paddle ({error})"]
    else:
        part.error = describe_error(error, path)
    return part


def _survey_method(method: Method, module: str, seed: int, by_op: dict[str, Part]) -> Part | None:
    """Add the method's trials to `by_op`. Returns a part of its own if it has none."""
    found: list[tuple[str, Preview]] = []
    unfit: dict[str, None] = {}

    def take(trial: Trial) -> None:
        op, subject = op_under_test(trial.program, module)
        origin = "{}, program {}, config {}".format(method, *trial.place)
        try:
            outline = translate(trial, subject, origin, outline=True)
        except FieldError as problem:
            unfit[str(problem)] = None
        else:
            found.append((op, Preview(method, trial.place, subject, outline, trial.check)))

    recording, name = Recording(take), f"{method.owner.__name__}_{method.name}"
    try:
        method.record(recording, seed)
    except TrtUtError:
        raise
    except (Exception, SystemExit) as error:
        return _broken(Part(module, name), error, method.path)
    first, recording.first = recording.first, None  # the checks keep the recording alive
    if not found:
        reasons = "; ".join([*unfit, *recording.reasons][:3]) or "it yields no program or no config"
        op = op_under_test(first, module)[0] if first else module
        return Part(op, name, notes=[f"{method} compares nothing: {reasons}"])
    notes = [f"{method}: some configs are left out: {reason}" for reason in list(unfit)[:3]]
    if recording.cut:
        notes.append(f"{method}: only its first {recording.programs} programs are sampled")
    for op, preview in found:
        by_op.setdefault(op, Part(op)).previews.append(preview)
    for op in dict(found):
        by_op[op].notes += notes
    return None
