"""`mutate`: how sharp the op modules are."""

from __future__ import annotations

import multiprocessing
import sys
from argparse import Namespace
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import msgspec

from ..core.errors import EXIT_FINDINGS, EXIT_OK, UnavailableError
from ..core.options import Options
from ..engine.sample import first_cases
from ..engine.target import Target
from ..execute.executor import Executor
from ..mutation.sharpness import Sharpness, measure
from ..report.terminal import Terminal
from ..targets.choose import EMPTY_SHARD, chosen_targets
from ..targets.names import meanings
from ..workers.machine import auto_processes

_TIMEOUT = 20.0


def run(options: Options, given: Namespace) -> int:
    options, paths = replace(options, no_known_bugs=True), given.paths
    targets = chosen_targets(options, paths)
    skipped = [f"{each.op} is skipped: {each.warning}" for each in targets if not each.precisions]
    for line in (*meanings({target.op for target in targets}, options), *skipped):
        print(f"trt_ut: {line}", file=sys.stderr)
    processes = min(given.processes or auto_processes([]), len(_with_mutants(targets)))
    if not processes:
        raise UnavailableError("no op is left to measure" if targets else EMPTY_SHARD)
    if processes == 1:
        results = _measure_share(options, paths, 1, 0)
    else:
        with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
            shares = pool.map(partial(_measure_share, options, paths, processes), range(processes))
            results = sorted((each for share in shares for each in share), key=lambda r: r.op)
    if given.json:
        print(msgspec.json.encode(results).decode())
    else:
        _show(results)
    return EXIT_FINDINGS if any(result.missed for result in results) else EXIT_OK


def _with_mutants(targets: Sequence[Target]) -> list[Target]:
    """A pattern tests no converter's attributes."""
    return [target for target in targets if target.precisions and not target.pattern]


def _measure_share(options: Options, paths: Sequence[str], of: int, number: int) -> list[Sharpness]:
    with Executor(Options(backend=(), timeout=_TIMEOUT)) as executor:
        return [
            measure(target, first_cases(target, options), executor)
            for target in _with_mutants(chosen_targets(options, paths))[number::of]
        ]


def _show(results: Sequence[Sharpness]) -> None:
    terminal = Terminal()
    counts = [[len(x) for x in (r.caught, r.missed, r.excused, r.invalid)] for r in results]
    rows = [[r.op, *(str(n or "") for n in row)] for r, row in zip(results, counts, strict=True)]
    terminal.table(["op", "caught", "missed", "excused", "invalid cases"], rows)
    for result in results:
        for mutant in result.missed:
            terminal.say(f"{result.op}: missed {mutant}", "red")
        for reason in dict.fromkeys(result.invalid):
            terminal.say(f"{result.op}: invalid case: {reason}", "yellow")
        for key in result.needless_excuses:
            terminal.say(f"{result.op}: {key!r} needs no excuse", "yellow")
    caught, missed, excused, invalid = (sum(row[i] for row in counts) for i in range(4))
    cases = sum(result.cases for result in results)
    terminal.say(
        f"Caught {caught} of {caught + missed} mutants ({caught / max(caught + missed, 1):.1%}); "
        f"{excused} more are excused. {invalid} of {cases} cases were invalid "
        f"({invalid / max(cases, 1):.2%})."
    )
