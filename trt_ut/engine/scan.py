"""The scan of one target: the one loop, whether that is an op, a graph, a model or a file."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from ..backends.registry import backend_class
from ..bugs.history import History
from ..core.errors import TrtUtError
from ..core.options import Options
from ..execute.executor import Executor
from ..generate.candidates import Candidates
from ..triage.attribution import attribute
from ..triage.locating import locate
from ..workers.pool import HaltedError
from .backend_scan import BackendScan
from .budget import Budget
from .events import Event, Finished, Found, Judged, Started
from .judge import Judge
from .lanes import in_step
from .proving import prove_triggers
from .screened_scan import ScreenedScan
from .spelling import check_names
from .target import Target, refusals

Events = Generator[Event, None, None]
#: Prepares the candidates up to a rank, with what an earlier round has learnt of their order.
Prepare = Callable[[Candidates, int], None]
Scan = BackendScan | ScreenedScan


@runtime_checkable
class WithSteps(Protocol):
    """A target that judges cases by itself, as where one verdict decides the next case."""

    def steps(self, scans: Sequence[BackendScan], options: Options) -> Iterator[Event]: ...


def scan(
    target: Target,
    executor: Executor,
    options: Options,
    round_number: int = 0,
    history: History | None = None,
    prepare: Prepare | None = None,
) -> Events:
    """Halting the executor cuts the scan short, and it yields what it has found so far.

    So does Ctrl-C or a mistake of the target's, which is then raised.
    """
    if reasons := refusals(target, executor):
        yield Started(target.op, executor.machine(), target.model)
        for name, reason in reasons.items():
            yield Finished(name, 0, warnings=[reason])
        return
    budget, candidates = target.budgets(options)[round_number], target.candidates()
    if prepare:
        prepare(candidates, budget.stop)
    candidates.prepare(budget.stop)  # the first time, while the workers start
    yield Started(target.op, executor.machine(), target.model)
    start, stopped, cut_short = time.monotonic(), None, True
    scans = [
        _scan_of(target, executor, name, candidates, budget, options) for name in executor.backends
    ]
    try:
        if isinstance(target, WithSteps):
            yield from target.steps([e for e in scans if isinstance(e, BackendScan)], options)
        yield from _judge_cases(target, candidates, executor, budget, history, scans)
        cut_short = False
        for each in scans:
            each.group(budget.shrinking)
            cheap = backend_class(each.backend)._quick and target.plentiful
            if isinstance(each, BackendScan) and cheap and budget.proves:
                yield from prove_triggers(each, candidates, budget)
    except HaltedError:
        pass
    except (KeyboardInterrupt, TrtUtError) as error:
        stopped = error
    drawn = [each.case for each in candidates.drawn]  # none, if an earlier round has drawn them
    for each in scans:
        each.group(None)
        for found in each.findings():
            _locate(found, each.judge)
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
    """The same candidates, in step, on each backend."""
    if budget.start == 0:
        for each in scans:
            yield from each.run_history(list(history.entries(target.op)) if history else [])
        if candidates.build and not target.pattern:
            cases = [each.case for each in candidates.first_pool()]
            check_names(target, cases, executor.describe)
    for each in scans:
        if isinstance(each, ScreenedScan):
            yield from each.run()
    if plain := [each for each in scans if isinstance(each, BackendScan)]:
        ranked = enumerate(candidates.between(budget.start, budget.stop), budget.start)
        yield from in_step(ranked, plain, executor.lanes if target.concurrent else 1)
    # Last, since many of them kill a worker, and another takes a while to start.
    for each in plain if budget.pinned else ():
        yield from each.run_pinned({known.entry.path for known in each.known})


def _locate(found: Found, judge: Judge) -> None:
    finding, verdict = found.finding, found.verdict
    network = verdict if verdict.screened else found.network
    if backend_class(judge.backend)._screens and (network or not finding.known):
        with contextlib.suppress(HaltedError):
            network = network or replace(judge, screen=True)(verdict.case)
            locate(finding, verdict, network, judge.executor.info(judge.backend).converters)


def _try_elsewhere(found: Found, scans: Sequence[Scan]) -> None:
    finding = found.finding
    with contextlib.suppress(HaltedError):
        for other in scans:
            if other.backend != finding.backend:
                finding.elsewhere[other.backend] = other.judge(found.verdict.case).outcome
        seen = {finding.backend: finding.outcome, **finding.elsewhere}
        finding.blame = finding.blame or attribute(seen)
