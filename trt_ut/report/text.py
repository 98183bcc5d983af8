"""Findings and problems as plain text, for the terminal and for pytest's failure message."""

from __future__ import annotations

import textwrap
from pathlib import Path

from ..core.results import Finding

_LOG_LINES = 6


def finding_text(finding: Finding, folder: Path | None, *, entry: bool = False) -> str:
    f = finding
    marks = [f"{f.count} cases"] * (f.count > 1) + ["flaky: it did not recur"] * f.flaky
    lines = [f"{f.op}: {f.outcome} on {f.backend}" + (f" ({', '.join(marks)})" if marks else "")]
    shapes = [f"{k[:-6]} {v}" for k, v in f.features.items() if k.endswith(".shape")]
    attributes = [
        f"{key}={value}"
        for key, value in f.features.items()
        if "." not in key and f"{key}.dtype" not in f.features and key not in _UNSAID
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


_UNSAID = ("placement", "values", "fetched", "program")


def printable(text: str) -> str:
    """Text from a case or a log, without the control characters that would drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
