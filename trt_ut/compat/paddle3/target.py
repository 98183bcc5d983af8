"""Each class on `TensorRTBaseTest` as a target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...core.case import PRECISIONS, Case
from ...core.errors import UsageError
from ...core.options import Options
from ...engine.target import Target
from ...generate.candidates import Candidate, Candidates
from ..detect import uses_paddle_3_base
from ..native import WorkerLostError, with_paddle
from ..strengthen import in_other_precision, strengthened
from .recording import Recorded, class_names, record_class


def load(path: Path, options: Options) -> list[ClassTarget]:
    recorded = _recorded(path, options.seed, options.timeout)
    return [ClassTarget(path, each, options) for each in recorded]


@cache
def _recorded(path: Path, seed: int, timeout: float) -> list[Recorded]:
    """A class at a time, so that one which ends the worker loses no other."""
    if not uses_paddle_3_base(path):
        return [Recorded("module", reasons=["it converts by itself, with no TensorRTBaseTest"])]
    text = path.read_bytes()
    try:
        names = with_paddle(class_names, path, text, timeout=timeout)
    except WorkerLostError as error:
        names = Recorded("module", error=f"{path}: {error}")
    if isinstance(names, Recorded):
        return [names]
    found = []
    for name in names:
        try:
            found.append(with_paddle(record_class, path, text, name, seed, timeout=timeout))
        except WorkerLostError as error:
            found.append(Recorded(name, error=f"{path}: {name}: {error}"))
    return found or [Recorded("module", reasons=["it has no test"])]


class ClassTarget(Target):
    """It has no known bugs. Its results go under its PIR op or, with no case, its own name."""

    def __init__(self, path: Path, recorded: Recorded, options: Options) -> None:
        whole_file = recorded.name == "module"
        self.name, self.path, self._error = recorded.name, path, recorded.error
        own_name = path.stem if whole_file else recorded.name
        self.op = recorded.cases[0].op.type if recorded.cases else own_name
        self.precisions = options.precision or PRECISIONS
        self._seed, self._strengthen = options.seed, options.strengthen
        cases, reasons = recorded.cases, list(dict.fromkeys(recorded.reasons))
        if options.strengthen and len({case.precision for case in cases}) == 1:
            cases = [*cases, *map(in_other_precision, cases)]
        self._cases = [case for case in cases if case.precision in self.precisions]
        if cases and not self._cases:
            reasons.append(f"it has no {' or '.join(self.precisions)} check")
        if reasons:
            title = path.name if whole_file else f"{path.name}::{self.name}"
            extent = "is run in part" if self._cases else "compares nothing"
            self.warning = f"{title} {extent}: {'; '.join(reasons)}"

    def candidates(self) -> Candidates:
        if self._error:
            raise UsageError(self._error)
        return _InOrder(self._cases, self._seed if self._strengthen else None)

    def must_convert(self, case: Case) -> bool:
        return True


class _InOrder(Candidates):
    """With a seed, each is strengthened."""

    def __init__(self, cases: list[Case], seed: int | None) -> None:
        super().__init__(None, None)
        self._cases, self._seed = cases, seed

    def _pool(self, number: int) -> list[Candidate]:
        return [Candidate(replace(case)) for case in self._cases]

    def __iter__(self) -> Iterator[Candidate]:
        for each in self.first_pool():
            yield each if self._seed is None else Candidate(strengthened(each.case, self._seed))
