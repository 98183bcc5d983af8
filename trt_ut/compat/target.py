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
from .detect import is_in_tree, is_other_paddle_test, is_paddle_3_test
from .harness import Recording, Trial
from .loading import Method
from .paddle3 import target as paddle3
from .sampling import sample, share_of_programs
from .strengthen import strengthened
from .survey import Part, Preview, survey
from .translate import translate

# Each batch of cases costs one more pass over the module's generators.
_BATCH_CASES = 64
_BATCH_BYTES = 256 << 20


def claims(path: Path) -> bool:
    return path.suffix == ".py" and (is_in_tree(path) or is_other_paddle_test(path))


def load(path: Path, options: Options) -> Sequence[Target]:
    if is_paddle_3_test(path):
        return paddle3.load(path, options)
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
        self._previews = [e for e in part.previews if e.outline.precision in self.precisions]
        self._checks = {
            e.outline.tolerance.reason: e.check for e in part.previews if e.outline.tolerance
        }
        notes = list(part.notes)
        if part.previews and not self._previews:
            notes.append(f"{path.name} has no {' or '.join(self.precisions)} config")
        elif part.previews and not any(preview.expects_engine for preview in self._previews):
            notes.append(f"{path.name} expects no engine in any config")
        self.warning = "; ".join(notes)

    def candidates(self) -> Candidates:
        if self._error:
            raise UsageError(self._error)
        return _Recorded(self, sample(self._previews, stable_seed(self.seed, self.op)))

    def own_check(self, case: Case) -> Check | None:
        return self._checks.get(case.tolerance.reason) if case.tolerance else None


class _Recorded(Candidates):
    """Fills in the outlines a batch at a time, by running the test methods again."""

    def __init__(self, target: InTreeTarget, previews: Sequence[Preview]) -> None:
        super().__init__(None, target.op)
        self._target, self._batches = target, list(_batches(previews))

    def _pool(self, number: int) -> list[Candidate]:
        batch = self._batches[number] if number < len(self._batches) else []
        cases: dict[Preview, Case] = {}
        with users_code(self._target.op, self._target.path):
            for method in dict.fromkeys(preview.method for preview in batch):
                own = [preview for preview in batch if preview.method == method]
                cases |= _fill_in(method, own, self._target.seed)
        return [Candidate(cases[preview]) for preview in batch]

    def __iter__(self) -> Iterator[Candidate]:
        target = self._target
        for number in range(len(self._batches)):
            for each in self._pool(number) if number else self.first_pool():
                yield Candidate(strengthened(each.case, target.seed)) if target.strengthen else each


def _batches(previews: Sequence[Preview]) -> Iterator[list[Preview]]:
    batch: list[Preview] = []
    size = 0
    for preview in previews:
        case = preview.outline
        batch.append(preview)
        size += sum(array.nbytes for array in (*case.feeds[0].values(), *case.weights.values()))
        if len(batch) >= _BATCH_CASES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _fill_in(method: Method, previews: Sequence[Preview], seed: int) -> dict[Preview, Case]:
    wanted, cases = {preview.place: preview for preview in previews}, {}

    def take(trial: Trial) -> None:
        if preview := wanted.pop(trial.place, None):
            cases[preview] = translate(trial, preview.subject, preview.outline.note)
        recording.done = not wanted

    recording = Recording(take)
    method.record(recording, seed)
    if wanted:
        raise UsageError(f"{method} yields other programs on a second run with the same seed")
    return cases
