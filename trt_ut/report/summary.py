"""summary.md: what is new, in a few lines for a pull request or a job's page."""

from __future__ import annotations

import re

from ..core.results import Finding, Results
from .text import (
    culprit_text,
    fixed_bugs,
    flaky_bugs,
    installs,
    network_remarks,
    places,
    printable,
    repeats_text,
    replay_command,
    where_text,
)
from .verdict import problems, unjudged_lines, verdict

_MAX_ITEMS = 20


def render_summary(results: Results) -> str:
    new = [_finding(each) for each in results.findings if not each.known]
    troubles = [f"{op.op}: {problem}" for op in results.ops for problem in problems(op)]
    sections = {
        "New": new,
        "Problems": [_text(line) for line in (*results.errors, *troubles)],
        "Workaround": [_code(line) for op in results.ops for line in op.workaround.splitlines()],
        "Fixed": [_text(line) for line in fixed_bugs(results)],
        "Flaky": [_text(line) for line in flaky_bugs(results)],
        "Networks": [
            _text(f"{op.op}: {line}") for op in results.ops for line in network_remarks(op)
        ],
        "Changed lines that no judged case ran": [*map(_code, unjudged_lines(results))],
        "Run": [_text(line) for line in (*installs(results), *results.notes)],
    }
    parts = [f"## trt_ut: {_text(verdict(results)[1])}"]
    for title, items in sections.items():
        more = [f"and {len(items) - _MAX_ITEMS} more in the report"] * (len(items) > _MAX_ITEMS)
        if items:
            parts += [f"### {title}", "\n".join(f"- {x}" for x in (*items[:_MAX_ITEMS], *more))]
    return "\n\n".join(parts) + "\n"


def _finding(finding: Finding) -> str:
    on_base = f" (on the base: {finding.base.outcome})" if finding.base else ""
    rows = [
        f"**{_text(finding.op)}**: {finding.outcome} on {_text(finding.backend)}{on_base}",
        _code(finding.summary),
        f"at fault: {_text(culprit_text(finding))}" if finding.culprit else "",
        *map(_code, where_text(finding).splitlines()),
        f"source: {_code(str(finding.source))}" if finding.source else "",
        f"flaky: {repeats_text(finding)}" if finding.flaky else "",
        f"trigger: {_code(finding.trigger.statement)}" if finding.trigger else "",
        f"also: {_text(places(finding.others))}" if finding.others else "",
        f"replay, in the report folder: {_code(replay_command(finding))}" if finding.case else "",
    ]
    return "\n  - ".join(filter(None, rows))


def _text(text: str) -> str:
    """On one line, with nothing that Markdown or a code host would take for markup or a mention."""
    line = " ".join(printable(text).split())
    return re.sub(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line).replace(
        "@", "@\u200b"
    )


def _code(text: str) -> str:
    line = printable(text).replace("\n", " ")
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`" if line else ""
