"""Checking a case and scanning an op from Python."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .authoring.base import TrtLayerAutoScanTest
from .core.case import Case
from .core.files import load_case, parse_case
from .core.options import Options, parse_options
from .core.results import Finding, OpResult
from .core.verdict import Verdict
from .engine.events import Event, Judged
from .report.verdict import verdict
from .run import run
from .targets.choose import chosen_targets
from .targets.given import ReplayedCase
from .targets.op_module import OpTarget


@dataclass(frozen=True)
class ScanResult:
    """`passed` means that cases were judged, and that nothing new was found."""

    passed: bool
    summary: str
    ops: list[OpResult]
    findings: list[Finding]
    cases: dict[str, Case]  # by finding id


def check_case(case: Case | str | Path, backend: str = "auto") -> Verdict:
    """Run a case, or a case file, on native Paddle and on the backend. No known bug applies."""
    case = case if isinstance(case, Case) else load_case(case)
    options, events = Options(backend=(backend,), no_baseline=True, shrink_runs=0), list[Event]()
    run([ReplayedCase(Path(), case)], options, watch=lambda _, __, event: events.append(event))
    return next(event.verdict for event in events if isinstance(event, Judged))


def scan_op(
    op: str | type[TrtLayerAutoScanTest],
    backend: str = "auto",
    *,
    examples: int | None = None,
    screen: int | None = None,
    seed: int = 0,
    precisions: Sequence[str] = (),
    known_bugs: bool = True,
    against: str | Path | None = None,
    paddle_source: str | Path | None = None,
    baseline: str | Path | None = None,
    report: str | Path | None = None,
) -> ScanResult:
    """Scan a built-in op, or a class of your own. Nothing is written but the `report` folder."""
    given = {
        "op": [op] if isinstance(op, str) else [],
        "backend": [backend],
        "examples": None if examples is None else str(examples),
        "screen": None if screen is None else str(screen),
        "paddle_source": paddle_source and str(paddle_source),
        "seed": str(seed),
        "precision": list(precisions),
        "no_known_bugs": not known_bugs,
        "against": against and str(against),
        "baseline": baseline and str(baseline),
        "no_baseline": baseline is None,
        "report": report and str(report),
    }
    options = parse_options(given, "")
    targets = chosen_targets(options, []) if isinstance(op, str) else [OpTarget(op, options)]
    texts: dict[str, str] = {}
    results = run(targets, options, watch=lambda _, report, __: texts.update(report.cases)).results
    code, summary = verdict(results)
    cases = {finding.id: parse_case(texts[finding.id]) for finding in results.every_finding()}
    return ScanResult(code == 0, summary, results.ops, results.findings, cases)
