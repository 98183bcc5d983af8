"""A part of an in-tree module as the subject of a scan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ..authoring.base import TrtLayerAutoScanTest
from ..core.case import PRECISIONS, Case
from ..core.errors import UsageError
from ..engine.options import Options
from ..execute.classify import Check
from ..generate.candidates import Candidate, Candidates
from ..generate.feeds import stable_seed
from ..targets.op_module import Subject
from .harness import Recording, Trial
from .loading import Method
from .sampling import sample
from .strengthen import strengthened
from .survey import Entry, Part
from .translate import translate

# Each batch of cases costs one more pass over the module's generators.
_BATCH_CASES = 64
_BATCH_BYTES = 256 << 20


class InTreeSubject(Subject):
    draws_ahead = False  # the generators share `np.random` and the stand-ins

    def __init__(self, path: Path, part: Part, options: Options) -> None:
        self.op, self.seed, self.path = part.op, options.seed, path
        self.test = TrtLayerAutoScanTest()  # no known bugs; the node counts say what must convert
        self.precisions = list(options.precision or PRECISIONS)
        self.strengthen, self._error = options.strengthen, part.error
        self._entries = [e for e in part.entries if e.outline.precision in self.precisions]
        self._checks = {
            e.outline.tolerance.reason: e.check for e in part.entries if e.outline.tolerance
        }
        notes = list(part.notes)
        if part.entries and not self._entries:
            notes.append(f"{path.name} has no {' or '.join(self.precisions)} config")
        elif part.entries and not any(entry.expects_engine for entry in self._entries):
            notes.append(f"{path.name} expects no engine in any config")
        self.skip_reason = "; ".join(notes)

    @cached_property
    def candidates(self) -> Candidates:
        if self._error:
            raise UsageError(self._error)
        return _Recorded(self, sample(self._entries, stable_seed(self.seed, self.op)))

    def own_check(self, case: Case) -> Check | None:
        return self._checks.get(case.tolerance.reason) if case.tolerance else None


class _Recorded(Candidates):
    """Fills in the outlines a batch at a time, by running the test methods again."""

    def __init__(self, subject: InTreeSubject, entries: Sequence[Entry]) -> None:
        super().__init__(None, subject.op)
        self._subject, self._batches = subject, list(_batches(entries))

    def _pool(self, number: int) -> list[Candidate]:
        batch = self._batches[number] if number < len(self._batches) else []
        cases: dict[Entry, Case] = {}
        with self._subject.blame():
            for method in dict.fromkeys(entry.method for entry in batch):
                own = [entry for entry in batch if entry.method == method]
                cases |= _fill_in(method, own, self._subject.seed)
        return [Candidate(cases[entry]) for entry in batch]

    def __iter__(self) -> Iterator[Candidate]:
        subject = self._subject
        for number in range(len(self._batches)):
            for each in self._pool(number) if number else self.first_pool():
                yield (
                    Candidate(strengthened(each.case, subject.seed)) if subject.strengthen else each
                )


def _batches(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        case = entry.outline
        batch.append(entry)
        size += sum(array.nbytes for array in (*case.feeds[0].values(), *case.weights.values()))
        if len(batch) >= _BATCH_CASES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _fill_in(method: Method, entries: Sequence[Entry], seed: int) -> dict[Entry, Case]:
    wanted, cases = {entry.place: entry for entry in entries}, {}

    def take(trial: Trial) -> None:
        if entry := wanted.pop(trial.place, None):
            cases[entry] = translate(trial, entry.subject, entry.outline.note)
        recording.done = not wanted

    recording = Recording(take)
    method.record(recording, seed)
    if wanted:
        raise UsageError(f"{method} yields other programs on a second run with the same seed")
    return cases
