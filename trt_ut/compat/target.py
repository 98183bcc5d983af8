"""Paddle's in-tree modules as a kind of target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..authoring.mistakes import users_code
from ..core.case import PRECISIONS, Case
from ..core.errors import UsageError
from ..core.options import Options
from ..core.verdict import Check
from ..engine.target import Target
from ..generate.candidates import Candidate, Candidates
from ..generate.feeds import stable_seed
from .detect import is_in_tree, is_other_paddle_test
from .harness import Recording, Trial
from .loading import Method
from .sampling import sample, share_of_programs
from .strengthen import strengthened
from .survey import Part, Sketch, survey
from .translate import translate

# Each batch of cases costs one more pass over the module's generators.
_BATCH_CASES = 64
_BATCH_BYTES = 256 << 20


def claims(path: Path) -> bool:
    return path.suffix == ".py" and (is_in_tree(path) or is_other_paddle_test(path))


def load(path: Path, options: Options) -> list[InTreeTarget]:
    if not is_in_tree(path):
        return []
    share_of_programs()  # a bad value is refused before the module is read
    return [InTreeTarget(path, part, options) for part in survey(path, options.seed)]


class InTreeTarget(Target):
    """It has no known bugs, and its cases' counts of engines say what must convert."""

    def __init__(self, path: Path, part: Part, options: Options) -> None:
        self.op, self.name, self.seed, self.path = part.op, part.name, options.seed, path
        self.precisions = list(options.precision or PRECISIONS)
        self.strengthen, self._error = options.strengthen, part.error
        self._sketches = [e for e in part.sketches if e.outline.precision in self.precisions]
        self._checks = {
            e.outline.tolerance.reason: e.check for e in part.sketches if e.outline.tolerance
        }
        notes = list(part.notes)
        if part.sketches and not self._sketches:
            notes.append(f"{path.name} has no {' or '.join(self.precisions)} config")
        elif part.sketches and not any(sketch.expects_engine for sketch in self._sketches):
            notes.append(f"{path.name} expects no engine in any config")
        self.warning = "; ".join(notes)

    def candidates(self) -> Candidates:
        if self._error:
            raise UsageError(self._error)
        return _Recorded(self, sample(self._sketches, stable_seed(self.seed, self.op)))

    def own_check(self, case: Case) -> Check | None:
        return self._checks.get(case.tolerance.reason) if case.tolerance else None


class _Recorded(Candidates):
    """Fills in the outlines a batch at a time, by running the test methods again."""

    def __init__(self, target: InTreeTarget, sketches: Sequence[Sketch]) -> None:
        super().__init__(None, target.op)
        self._target, self._batches = target, list(_batches(sketches))

    def _pool(self, number: int) -> list[Candidate]:
        batch = self._batches[number] if number < len(self._batches) else []
        cases: dict[Sketch, Case] = {}
        with users_code(self._target.op, self._target.path):
            for method in dict.fromkeys(sketch.method for sketch in batch):
                own = [sketch for sketch in batch if sketch.method == method]
                cases |= _fill_in(method, own, self._target.seed)
        return [Candidate(cases[sketch]) for sketch in batch]

    def __iter__(self) -> Iterator[Candidate]:
        target = self._target
        for number in range(len(self._batches)):
            for each in self._pool(number) if number else self.first_pool():
                yield Candidate(strengthened(each.case, target.seed)) if target.strengthen else each


def _batches(sketches: Sequence[Sketch]) -> Iterator[list[Sketch]]:
    batch: list[Sketch] = []
    size = 0
    for sketch in sketches:
        case = sketch.outline
        batch.append(sketch)
        size += sum(array.nbytes for array in (*case.feeds[0].values(), *case.weights.values()))
        if len(batch) >= _BATCH_CASES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _fill_in(method: Method, sketches: Sequence[Sketch], seed: int) -> dict[Sketch, Case]:
    wanted, cases = {sketch.place: sketch for sketch in sketches}, {}

    def take(trial: Trial) -> None:
        if sketch := wanted.pop(trial.place, None):
            cases[sketch] = translate(trial, sketch.subject, sketch.outline.note)
        recording.done = not wanted

    recording = Recording(take)
    method.record(recording, seed)
    if wanted:
        raise UsageError(f"{method} yields other programs on a second run with the same seed")
    return cases
