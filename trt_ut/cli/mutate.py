"""`mutate`: how sharp the op modules are."""

from __future__ import annotations

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import msgspec

from ..core.errors import EXIT_FINDINGS, EXIT_OK, UnavailableError
from ..engine.options import Options
from ..execute.executor import Lab
from ..mutation.sharpness import Sharpness, measure
from ..report.terminal import Terminal
from ..targets.choose import EMPTY_SHARD, chosen_subjects
from ..workers.machine import auto_jobs
from .sample import first_cases

_TIMEOUT = 20.0


def run(options: Options, paths: Sequence[str], jobs: int | None, as_json: bool) -> int:
    options = replace(options, no_known_bugs=True)
    jobs = min(jobs or auto_jobs([]), len(chosen_subjects(options, paths)))
    if not jobs:
        raise UnavailableError(EMPTY_SHARD)
    if jobs == 1:
        results = _measure_share(options, paths, 1, 0)
    else:
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
            shares = pool.map(partial(_measure_share, options, paths, jobs), range(jobs))
            results = sorted((each for share in shares for each in share), key=lambda r: r.op)
    if as_json:
        print(msgspec.json.encode(results).decode())
    else:
        _show(results)
    return EXIT_FINDINGS if any(result.missed for result in results) else EXIT_OK


def _measure_share(options: Options, paths: Sequence[str], jobs: int, job: int) -> list[Sharpness]:
    subjects, results = chosen_subjects(options, paths)[job::jobs], []
    with Lab((), timeout=_TIMEOUT) as lab:
        while subjects:
            subject = subjects.pop()  # and its candidates are freed
            with subject.blame():
                cases = first_cases(subject, options)
                results.append(measure(subject.op, cases, subject.test.no_effect, lab))
    return results[::-1]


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
