"""The one way from a failing case to a smaller one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..backends.registry import backend_class
from ..core.case import Case
from ..core.options import DEFAULT_SHRINK_RUNS
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from ..triage.reduce import Reduced, Reducer
from ..triage.smaller import made_small
from .judge import Judge


def minimize(
    candidate: Candidate,
    verdict: Verdict,
    judge: Judge,
    runs: float | None,
    watch: Callable[[Case], None] = lambda case: None,
) -> Reduced | None:
    """Cut a failure, or a backend's refusal of a model, down to the ops or the pass at fault.

    None means that the fault is the candidate's own op's. Most such failures repeat an earlier
    one, so they are shrunk only when they are grouped. `watch` sees each case that is tried.
    With no limit of `runs`, only one that builds engines on a GPU can be cut short.
    """
    case, target, executor = verdict.case, judge.target, judge.executor
    info = executor.info(judge.backend)
    if runs is None:
        runs = DEFAULT_SHRINK_RUNS if info.gpu and not judge.screen else math.inf
    # On a GPU, to try a single op without each pass would cost more builds than it is worth.
    try_passes = (info.passes and not info.gpu) or target.given
    if not (runs and (case.is_chain or try_passes)):
        return None

    def attempt(part: Case) -> Verdict:
        watch(part)
        return judge(part) if verdict.failed else judge.roughly(part)

    passes = passes_of(judge) if verdict.failed else ()
    # Such a model's ops were each judged alone. One that failed is still here only because a pass
    # keeps it from its converter.
    walked = target.model and (not judge.builds or backend_class(judge.backend)._quick)
    reducer = Reducer(verdict, attempt, executor.trace, passes, runs)
    reduced = reducer.run(one_feed=target.model, each_alone=not walked)
    drawn_for_it = candidate.choices is not None and not case.graph
    if drawn_for_it and case.subject in reduced.ops and not reduced.culprit.passes:
        return None  # its choices shrink it better
    if target.as_is:
        verdict.culprit = reduced.culprit
        return replace(reduced, verdict=verdict)
    reduced.culprit.model = target.op * target.model
    if target.model and (verdict.failed or judge.cannot_deploy(verdict)):
        return made_small(reduced, judge)
    return reduced


def passes_of(judge: Judge) -> Sequence[str]:
    """Those that a reduction may drop."""
    info = judge.executor.info(judge.backend)
    return info.passes or (info.early_passes if judge.target.model else ())
