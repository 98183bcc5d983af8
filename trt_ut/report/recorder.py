"""A scan's events as an op report."""

from __future__ import annotations

import time
from collections.abc import Callable

from msgspec.structs import replace

from ..core.files import dump_case, fits_a_file
from ..core.outcomes import Outcome
from ..core.results import Converter, OpReport, OpResult, Tried, cell
from ..core.verdict import Verdict
from ..engine.events import Event, Finished, Found, Harvested, Judged, Started
from ..engine.scan import Events
from ..triage.findings import case_file_text

Watch = Callable[[OpReport, Event], None]
_MAX_REASONS = 8


def record(events: Events, report: OpReport, watch: Watch | None = None) -> OpReport:
    """`report` holds the results so far even if an exception ends the scan."""
    struck: set[object] = set()
    try:
        for event in events:
            _add(report, event)
            if isinstance(event, Judged) and report.machine:
                _strike_out(report.machine.converters, event.verdict, struck)
            if watch:
                watch(report, event)
    except KeyboardInterrupt as interrupt:
        # If it landed here and not in the scan, the scan still has its findings to give.
        _add(report, events.throw(interrupt))
        record(events, report)
    return report


def _add(report: OpReport, event: Event) -> None:
    results = {op.backend: op for op in report.ops}
    match event:
        case Started(op, machine, model):
            report.machine, report.warm_at = machine, time.time()
            report.ops = [OpResult(op=op, backend=name, model=model) for name in machine.backends]
        case Judged():
            _count(results[event.backend], event)
        case Harvested(cases):
            report.harvest = {f"{c.op.type}-{c.fingerprint[:8]}": dump_case(c) for c in cases}
        case Found(finding, verdict, failed):
            report.findings.append(finding)  # first, as a large case takes a while to write
            if fits_a_file(verdict.case):
                report.cases[finding.id] = case_file_text(verdict)
            report.failed[finding.id] = failed
        case Finished():
            result = results[event.backend]
            result.seconds, result.cut_short = round(event.seconds, 2), event.cut_short
            result.known_bugs, result.problems = event.known_bugs, event.problems
            result.warnings, result.masked = event.warnings, event.masked
            result.reach, result.depths, result.unjudged = event.reach, event.depths, event.unjudged
            result.workaround = event.workaround
            result.network_diff, result.unconfirmed = event.network_diff, event.unconfirmed
            report.resolved += event.resolved
            report.passed[event.backend] = event.passed
            if report.machine:
                report.machine.notes += event.notes


def _count(result: OpResult, event: Judged) -> None:
    verdict = event.verdict
    case, outcome = verdict.case, verdict.outcome
    result.engines += verdict.engines
    result.comparisons += verdict.comparisons
    result.unstable += verdict.unstable
    for counts in (result.outcomes, result.cells.setdefault(cell(case.precision, case.mode), {})):
        counts[outcome] = counts.get(outcome, 0) + 1
    if verdict.screened:
        result.networks += outcome.judged
        result.network_outcomes[outcome] = result.network_outcomes.get(outcome, 0) + 1
        if verdict.base:
            result.networks_changed = (result.networks_changed or 0) + verdict.changed
    if verdict.base:
        on_base = verdict.base.outcome
        result.base_outcomes[on_base] = result.base_outcomes.get(on_base, 0) + 1
    if not outcome.judged:
        reasons = result.reasons.setdefault(outcome, {})
        room = verdict.detail in reasons or len(reasons) < _MAX_REASONS
        reason = verdict.detail if room else "other reasons"
        reasons[reason] = reasons.get(reason, 0) + 1
    if outcome is Outcome.PASS and (verdict.used or not verdict.screened):
        used = max(result.tolerance_used.get(case.precision, 0.0), round(verdict.used, 4))
        result.tolerance_used[case.precision] = used
    if event.rank is not None and not verdict.screened:
        detail = verdict.detail if verdict.failed else ""
        result.tried.append(Tried(event.rank, outcome, detail, verdict.built))


def _strike_out(converters: dict[str, Converter], verdict: Verdict, struck: set[object]) -> None:
    """Most cases take a path that an earlier one took, which `struck` remembers."""
    judged = verdict.outcome.judged or verdict.failed
    for file, points in verdict.conversion.reached.items():
        if (file, points, judged) in struck:
            continue
        struck.add((file, points, judged))
        for key, each in converters.items():
            if key.startswith(f"{file}:"):
                missed = [point for point in each.missed if point not in points]
                unjudged = [line for line in each.unjudged if not (judged and line in points)]
                converters[key] = replace(each, missed=missed, unjudged=unjudged)
