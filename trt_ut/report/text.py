"""Findings and problems as plain text, for the terminal and for pytest's failure message."""

from __future__ import annotations

import textwrap
from pathlib import Path

from ..core.features import MODE, PRECISION, Aspect, Feature
from ..core.results import Finding, OpReport
from .verdict import problems

_LOG_LINES = 6


def finding_text(finding: Finding, folder: Path | None, *, entry: bool = False) -> str:
    f = finding
    marks = [f"{f.count} cases"] * (f.count > 1) + ["flaky: it did not recur"] * f.flaky
    lines = [f"{f.op}: {f.outcome} on {f.backend}" + (f" ({', '.join(marks)})" if marks else "")]
    shapes = [f"{k.name} {v}" for k, v in f.features.items() if k.aspect is Aspect.SHAPE]
    attributes = [
        f"{key}={value}"
        for key, value in f.features.items()
        if key in (PRECISION, MODE)
        or (key.aspect is Aspect.ITSELF and Feature.of(key, Aspect.DTYPE) not in f.features)
    ]
    rows = {
        "what": f.summary,
        "case": ", ".join([*shapes, *attributes]),
        "trigger": f.trigger.statement if f.trigger else "",
        "elsewhere": ", ".join(f"{outcome} on {name}" for name, outcome in f.elsewhere.items()),
        "fault in": f.blame,
        "log": "\n".join(f.log.splitlines()[:_LOG_LINES]) if f.log != f.summary else "",
        "replay": f.replay,
        "script": str(folder / f.reproducer) if folder and f.reproducer else "",
        "to accept": f.known_bug_entry if entry else "",
    }
    for label, text in rows.items():
        if text:
            lines.append(f"  {label:<10}" + textwrap.indent(text, " " * 12).lstrip())
    return printable("\n".join(lines))


def failure_text(report: OpReport, folder: Path | None) -> str:
    parts = [finding_text(f, folder, entry=True) for f in report.findings if not f.known]
    parts += [f"{op.op}: {problem}" for op in report.ops for problem in problems(op)]
    return "\n\n".join(filter(None, [report.error, *parts]))


def printable(text: str) -> str:
    """Text from a case or a log, without the control characters that would drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
