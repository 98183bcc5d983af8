"""Random graphs of the op modules' programs, in shares that can run side by side."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.installed import import_paddle, is_paddle_3
from ..authoring.loading import classes_of, suite_classes
from ..authoring.mistakes import users_code
from ..authoring.strategies import Draw
from ..backends.onnx.export import installed_converter
from ..backends.paddle.reference import dialect
from ..backends.registry import AUTO, automatic_backends
from ..bugs.entry import Entry
from ..bugs.store import built_in_entries
from ..core.case import QUANTIZERS, Case
from ..core.errors import UnavailableError, UsageError
from ..core.options import DEFAULT_EXAMPLES, Options
from ..core.pir import is_pir
from ..core.program import ProgramConfig
from ..engine.budget import Budget, budgets
from ..engine.target import Target
from ..execute.executor import drawing_reference
from ..generate.candidates import Candidate, Candidates
from ..generate.graphs import Composer
from ..generate.templates import Templates
from ..workers.serve import REFERENCE
from .names import ops_named
from .op_module import NEEDS_PADDLE_3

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
def templates(seed: int, pir: bool = False, own: tuple[str, ...] = ()) -> Templates:
    """Of one dialect. A module of the user's own takes the place of the op's built-in one."""
    if pir:
        import_paddle()
    tests = [test for _, test in (*suite_classes(), *classes_of(map(Path, own)))]
    fitting = [test for test in tests if is_pir(test.op) == pir and _joins_graphs(test)]
    return Templates({test.op: partial(_draw_program, test) for test in fitting}, seed)


def _draw_program(test: type[TrtLayerAutoScanTest], draw: Draw) -> ProgramConfig:
    with users_code(test.op, Path(inspect.getfile(test))):
        return test().sample_program(draw)


def _joins_graphs(test: type[TrtLayerAutoScanTest]) -> bool:
    """A quantize op needs int8, and an op that works in place would change what others read."""
    return not (test.pattern or test.op in QUANTIZERS or test.op.endswith("_"))


def _kept_ops(options: Options) -> list[str]:
    """Each graph has one of them: those of --op, or else those of the user's own modules."""
    own = [test for _, test in classes_of(map(Path, options.graph_modules))]
    every = {test.op for test in (*own, *dict(suite_classes()).values()) if _joins_graphs(test)}
    kept = [] if options.op else [test.op for test in own if _joins_graphs(test)]
    if own and not (kept or options.op):
        raise UsageError(f"{own[0].op} has no graphs: it is a pass, works in place or needs int8")
    for name in options.op:
        named = sorted(ops_named(name, every, options))
        kept += [op for op in named if not is_pir(op)] or named
    if len(set(map(is_pir, kept))) > 1:
        raise UsageError(f"a graph has legacy ops or PIR ops, and not both: {', '.join(kept)}")
    return kept


class GraphTarget(Target):
    op, path, concurrent = OP, PATH, True

    def __init__(self, options: Options, number: int, of: int, examples: int) -> None:
        self.name, self._options = f"Graphs{number + 1}", options
        self._number, self._of, self._examples = number, of, examples
        self.precisions = options.precision or ("fp32", "fp16")
        self._kept = _kept_ops(options) or [""]
        self.pir = is_pir(self._kept[0])
        if self.pir and not is_paddle_3():
            raise UnavailableError(NEEDS_PADDLE_3)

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
        converter = installed_converter()

        def is_known_bug(step: Case) -> bool:
            entries = [] if options.no_known_bugs else built_in_entries(step.op.type)
            own = (e for e in entries if backends.intersection(e.backends) and e.allows(converter))
            return any(each.when(step) for each in own)

        drawn = templates(options.seed, self.pir, tuple(options.graph_modules))
        kept, place, spell = self._kept, number * self._of + self._number, dialect(self.pir).spell
        composer = Composer(drawn, spell, reference.trace, is_known_bug, options.seed, place)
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
