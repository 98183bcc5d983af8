"""Checking a case and scanning an op from Python."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .authoring.base import TrtLayerAutoScanTest
from .core.case import Case
from .core.files import load_case, parse_case
from .core.options import parse_options
from .core.results import Finding, OpReport, OpResult
from .core.verdict import Verdict
from .engine.events import Judged
from .engine.scan import check, scan
from .engine.setup import settled
from .execute.executor import Executor
from .report.collector import Collector
from .report.recorder import record
from .report.verdict import verdict
from .targets.choose import chosen_targets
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
    with Executor(parse_options({"backend": [backend]})) as executor:
        return next(event.verdict for event in check(case, executor) if isinstance(event, Judged))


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
        "op": [op],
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
    }
    options = settled(parse_options(given, ""))
    targets = chosen_targets(options, []) if isinstance(op, str) else [OpTarget(op, options)]
    collector, texts = Collector(None if report is None else str(report), seed), dict[str, str]()
    with Executor(options) as executor:
        for target in targets:
            found = record(scan(target, executor, options), OpReport())
            texts |= found.cases
            collector.add(found)
    collector.finish(complete=True)
    results = collector.results
    code, summary = verdict(results)
    cases = {finding.id: parse_case(texts[finding.id]) for finding in results.every_finding()}
    return ScanResult(code == 0, summary, results.ops, results.findings, cases)
