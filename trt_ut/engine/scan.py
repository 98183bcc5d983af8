"""The scan of one target: the same candidates, in step, on each backend."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..backends.registry import backend_class
from ..bugs.history import History
from ..core.case import Case
from ..core.errors import TrtUtError
from ..core.options import Options
from ..core.results import cell
from ..execute.executor import Executor
from ..generate.candidates import Candidates
from ..triage.attribution import attribute
from ..triage.findings import make_finding
from ..triage.locating import locate
from ..triage.reduce import Reducer
from ..workers.pool import HaltedError
from .backend_scan import BackendScan
from .budget import Budget
from .events import Event, Finished, Found, Judged, Started
from .judge import Judge
from .lanes import in_step
from .proving import prove_triggers
from .screened_scan import ScreenedScan
from .spelling import ignored_names, misspelt_attributes
from .target import Target

Events = Generator[Event, None, None]
Scan = BackendScan | ScreenedScan


def suits(target: Target, executor: Executor) -> bool:
    """A pattern's cases are dear to draw, and none can pass on a backend without its pass."""
    passes = (executor.info(name).passes for name in executor.backends)
    return not target.pattern or any(target.op in each for each in passes)


def scan(
    target: Target,
    executor: Executor,
    options: Options,
    round_number: int = 0,
    history: History | None = None,
    candidates: Candidates | None = None,
) -> Events:
    """Halting the executor cuts the scan short, and it yields what it has found so far.

    So does Ctrl-C or a mistake of the target's, which is then raised.
    """
    if not suits(target, executor):
        yield Started(target.op, executor.machine())
        for name in executor.backends:
            yield Finished(name, 0, warnings=[f"{name} lacks this pass"])
        return
    budget, candidates = target.budgets(options)[round_number], candidates or target.candidates()
    candidates.prepare(budget.stop)  # the first time, while the workers start
    yield Started(target.op, executor.machine())
    start, stopped, cut_short = time.monotonic(), None, True
    scans = [
        _scan_of(target, executor, name, candidates, budget, options) for name in executor.backends
    ]
    try:
        yield from _judge_cases(target, candidates, executor, budget, history, scans)
        cut_short = False
        for each in scans:
            each.group(budget.shrinking)
            cheap = backend_class(each.backend)._quick and target.plentiful
            if isinstance(each, BackendScan) and cheap and budget.proves:
                yield from prove_triggers(each, candidates, budget.shrinking)
    except HaltedError:
        pass
    except (KeyboardInterrupt, TrtUtError) as error:
        stopped = error
    drawn = [each.case for each in candidates.drawn]  # none, if an earlier round has drawn them
    for each in scans:
        each.group(None)
        for found in each.findings():
            if not (found.finding.known or stopped):
                _try_elsewhere(found, scans)
            yield found
        yield each.finish(drawn, (time.monotonic() - start) / len(scans), cut_short)
    if stopped:
        raise stopped


def _scan_of(
    target: Target,
    executor: Executor,
    backend: str,
    candidates: Candidates,
    budget: Budget,
    options: Options,
) -> Scan:
    kind = backend_class(backend)
    judge = Judge(target, executor, backend, screen=not kind._builds)
    if judge.screen and not options.screen and (options.examples or options.screen == 0):
        budget = replace(budget, screened=range(budget.start, budget.start + budget.examples))
    screens = kind._screens and target.plentiful and budget.screened
    return (ScreenedScan if screens else BackendScan)(judge, candidates, budget, options)


def _judge_cases(
    target: Target,
    candidates: Candidates,
    executor: Executor,
    budget: Budget,
    history: History | None,
    scans: Sequence[Scan],
) -> Iterator[Judged]:
    if budget.start == 0:
        for each in scans:
            yield from each.run_history(list(history.entries(target.op)) if history else [])
        if candidates.build and not target.pattern:
            cases = [each.case for each in candidates.first_pool()]
            scans[0].warnings += misspelt_attributes(cases, executor.describe)
    for each in scans:
        if isinstance(each, ScreenedScan):
            yield from each.run()
    if plain := [each for each in scans if isinstance(each, BackendScan)]:
        ranked = enumerate(candidates.between(budget.start, budget.stop), budget.start)
        yield from in_step(ranked, plain, executor.lanes if target.concurrent else 1)
    # Last, since many of them kill a worker, and another takes a while to start.
    for each in plain if budget.pinned else ():
        yield from each.run_pinned({known.entry.path for known in each.known})


def _try_elsewhere(found: Found, scans: Sequence[Scan]) -> None:
    finding = found.finding
    with contextlib.suppress(HaltedError):
        for other in scans:
            if other.backend != finding.backend:
                finding.elsewhere[other.backend] = other.judge(found.verdict.case).outcome
        seen = {finding.backend: finding.outcome, **finding.elsewhere}
        finding.blame = finding.blame or attribute(seen)


def check(case: Case, executor: Executor, runs: int = 0) -> Events:
    """One case as it stands, on each backend. No known bug applies, and nothing is shrunk.

    With `runs`, a failure of several ops is reduced, only to learn where to file it.
    """
    yield Started(case.op.type, executor.machine())
    start, prepared = time.monotonic(), executor.prepare(case)
    verdicts = {name: executor.judge(case, name, prepared) for name in executor.backends}
    seen = {name: verdict.outcome for name, verdict in verdicts.items()}
    warnings = ignored_names(case, executor.describe)
    for name, verdict in verdicts.items():
        verdict.warnings = warnings
        if verdict.failed:  # first, so that no interrupt leaves a failure without its finding
            if runs and case.is_chain:
                judge, passes = partial(executor.judge, backend=name), executor.info(name).passes
                verdict.culprit = (
                    Reducer(verdict, judge, executor.trace, passes, runs).run().culprit
                )
            op = verdict.culprit.name if verdict.culprit else case.op.type
            finding = make_finding(op, name, verdict)
            finding.target = "" if op == case.op.type else case.op.type
            finding.elsewhere = {other: seen[other] for other in seen if other != name}
            finding.blame, finding.cells = attribute(seen), {cell(case.precision, case.mode): 1}
            if backend_class(name)._screens:
                network = verdict if verdict.screened else executor.judge(case, name, screen=True)
                locate(finding, verdict, network, executor.info(name).converters)
            yield Found(finding, verdict)
        yield Judged(name, verdict)
        yield Finished(name, (time.monotonic() - start) / len(verdicts))
