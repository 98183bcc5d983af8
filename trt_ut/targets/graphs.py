"""Random graphs of the built-in ops, in shares that can run side by side."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..authoring.loading import suite_classes
from ..backends.registry import AUTO, automatic_backends
from ..bugs.entry import Entry
from ..bugs.store import built_in_entries
from ..core.case import Case
from ..core.errors import UsageError
from ..core.options import DEFAULT_EXAMPLES, Options
from ..engine.budget import Budget, budgets
from ..engine.target import Target
from ..execute.executor import drawing_reference
from ..generate.candidates import Candidate, Candidates
from ..generate.graphs import Composer
from ..generate.templates import Templates
from ..workers.serve import REFERENCE

OP = "graphs"
PATH = Path(__file__)  # pytest collects files, so this one stands for the graphs
DEFAULT_GRAPHS, DEFAULT_SIZE = 200, (2, 8)
_POOL = 12
_TIMED_SHARES = 12  # as many as `-j auto` gives one GPU


def claims(path: Path) -> bool:
    return path == PATH


def load(path: Path, options: Options) -> list[GraphTarget]:
    if not {"fp32", "fp16"}.intersection(options.precision or ["fp32"]):
        raise UsageError("graphs have no int8 form: give --precision fp32 or fp16")
    total = options.examples or DEFAULT_GRAPHS
    count = _TIMED_SHARES if options.time_budget else -(-total // DEFAULT_EXAMPLES)
    shares = [
        GraphTarget(options, number, count, (total + number) // count) for number in range(count)
    ]
    number, of = options.shard or (1, 1)
    return shares[number - 1 :: of]


@cache
def templates(seed: int) -> Templates:
    tests = [test for _, test in suite_classes() if not test.pattern]
    return Templates({test.op: test().sample_program for test in tests}, seed)


class GraphTarget(Target):
    op, path, concurrent = OP, PATH, True

    def __init__(self, options: Options, number: int, of: int, examples: int) -> None:
        self.name, self._options = f"Graphs{number + 1}", options
        self._number, self._of, self._examples = number, of, examples
        self.precisions = options.precision or ("fp32", "fp16")

    def budgets(self, options: Options) -> list[Budget]:
        return budgets(
            options if options.time_budget else replace(options, examples=self._examples)
        )

    def known_bugs_of(self, name: str) -> Sequence[Entry]:
        return built_in_entries(name)

    def candidates(self) -> Candidates:
        return _Graphs(self)

    def pool(self, number: int) -> Iterator[Case]:
        options, reference = self._options, drawing_reference()
        versions = reference.info(REFERENCE).versions
        backends = {
            each
            for name in options.backend
            for each in (automatic_backends(versions, options) if name == AUTO else [name])
        }

        def is_known_bug(step: Case) -> bool:
            entries = [] if options.no_known_bugs else built_in_entries(step.op.type)
            return any(backends.intersection(each.backends) and each.when(step) for each in entries)

        drawn, place = templates(options.seed), number * self._of + self._number
        composer = Composer(drawn, reference.trace, is_known_bug, options.seed, place)
        kept = [op for pattern in options.op for op in fnmatch.filter(drawn.ops, pattern)] or [""]
        least, most = options.size or DEFAULT_SIZE
        sizes = range(least, most + 1)
        for index in range(_POOL):
            op = kept[(place * _POOL + index) % len(kept)]
            if case := composer.graph(index, sizes, self.precisions, op):
                yield case


class _Graphs(Candidates):
    """In the order in which they are drawn. A pool needs no earlier one."""

    def __init__(self, target: GraphTarget) -> None:
        super().__init__(None, None)
        self._target = target

    def _pool(self, number: int) -> list[Candidate]:
        return [Candidate(case) for case in self._target.pool(number)]

    def prepare(self, stop: int) -> None:
        """Nothing: a later round does not need the first pool."""

    def between(self, start: int, stop: int) -> Iterator[Candidate]:
        for number in range(start // _POOL, -(-stop // _POOL)):
            if not (pool := self._pool(number)):
                return
            yield from pool[max(start - number * _POOL, 0) : stop - number * _POOL]
