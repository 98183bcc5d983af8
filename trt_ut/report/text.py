"""Findings and problems as plain text, for the terminal and for pytest's failure message."""

from __future__ import annotations

import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

from ..core.features import MODE, PRECISION, USAGE, Aspect, Feature
from ..core.outcomes import FINITE, Outcome
from ..core.results import Base, Finding, KnownBugStatus, OpReport, OpResult, Results
from .display import count
from .verdict import problems, same_files_clause

_LOG_LINES = 6
_PLACES = 4


def finding_text(finding: Finding, folder: Path | None, *, entry: bool = False) -> str:
    f = finding
    marks = [f"{f.count} cases"] * (f.count > 1) + ["flaky"] * f.flaky
    lines = [f"{f.op}: {f.outcome} on {f.backend}" + (f" ({', '.join(marks)})" if marks else "")]
    shapes = [
        f"{slot} {f.features.get(Feature.of(slot, Aspect.DTYPE), '')} {shape}"
        for slot, shape in f.shapes.items()
    ]
    attributes = [
        f"{key}={value}"
        for key, value in f.features.items()
        if key in (PRECISION, MODE)
        or (key == USAGE and value != "plain")
        or (key.aspect is Aspect.ITSELF and Feature.of(key, Aspect.DTYPE) not in f.features)
        if not key.of_other_op
    ]
    rows = {
        "what": f.summary,
        "case": ", ".join([*shapes, *attributes]),
        "repeats": repeats_text(f),
        "at fault": culprit_text(f),
        "where": where_text(f),
        "known as": f.cause,
        "to avoid": _workaround_text(f),
        "without": without_text(f),
        "trigger": f.trigger.statement if f.trigger else "",
        "base": ": ".join(filter(None, (f.base.outcome, f.base.detail))) if f.base else "",
        "also": places(f.others),
        "elsewhere": ", ".join(f"{outcome} on {name}" for name, outcome in f.elsewhere.items()),
        "fault in": f.blame,
        "source": source_text(f),
        "marker": marker_text(f),
        "network": f.network_diff or f.network,
        "log": "\n".join(f.log.splitlines()[:_LOG_LINES]) if f.log != f.summary else "",
        "replay": f.replay,
        "script": str(folder / f.reproducer) if folder and f.reproducer else "",
        "to accept": accept_command(f, folder) if entry and folder else "",
    }
    for label, text in rows.items():
        if text:
            lines.append(f"  {label:<10}" + textwrap.indent(text, " " * 12).lstrip())
    return printable("\n".join(lines))


def accept_command(finding: Finding, folder: Path = Path("REPORT")) -> str:
    return shlex.join(["python", "-m", "trt_ut", "baseline", "accept", str(folder), finding.id])


def source_text(finding: Finding) -> str:
    """The line at fault, and then the converter and the helpers around it."""
    if not (source := finding.source):
        return ""
    lines = [f"{source}: {finding.source_reason}"]
    inner = finding.calls[finding.calls.index(source) + 1 :] if source in finding.calls else []
    lines += [f"through {call}" for call in inner]
    if finding.converter and finding.converter.function != source.function:
        lines.append(f"the op's converter is {finding.converter}")
    return "\n".join(lines)


def marker_text(finding: Finding) -> str:
    """The op's rule in the marker pass, and what would keep the finding's cases out of TensorRT."""
    if not (rule := finding.marker):
        return ""
    place, condition = f"{rule.file}:{rule.line}", finding.trigger and finding.trigger.condition
    if rule.pattern:
        told = f"{place}, in {rule.pattern}: its conditions for {rule.op} were not checked"
    else:
        told = f"{place}: it takes every {rule.op}"
    return told + f"\nto keep the bug out, add its trigger as a condition: {condition}" * bool(
        condition
    )


def network_remarks(op: OpResult) -> list[str]:
    changed = f"{op.networks_changed} of {sum(op.network_outcomes.values())}"
    remarks = {
        f"the network differs from the base's in {changed} cases": op.networks_changed,
        f"no engine showed {count(op.unconfirmed, 'failure')} of its networks": op.unconfirmed,
    }
    return [remark for remark, holds in remarks.items() if holds]


def repeats_text(finding: Finding) -> str:
    if not (counts := finding.repeats):
        return "it did not fail again when it was repeated" * finding.flaky
    on_base = f", and in {counts.base_failed} of {counts.base_runs} on the base"
    here = f"it failed so again in {counts.failed} of {count(counts.runs, 'run')}"
    return here + on_base * bool(counts.base_runs)


def flaky_bugs(results: Results) -> list[str]:
    """Those that are not new."""
    return [
        f"{each.op}: {each.summary}; {repeats_text(each)}"
        for each in results.findings
        if each.known and each.flaky
    ]


def culprit_text(finding: Finding) -> str:
    if not (culprit := finding.culprit):
        return ""
    where = f" in {finding.target}" if finding.target else ""
    total, runs = f"{count(culprit.of_ops, 'op')}{where}", count(culprit.runs, "run")
    if culprit.span:
        first, last = culprit.span[0].op, culprit.span[-1].op
        return (
            f"not known: the reduction of {total} was cut short after {runs}. It still fails on "
            f"some of those from {first} to {last}. More --shrink-runs or time would go further"
        )
    ops = " then ".join(culprit.ops) if culprit.ops[1:] else f"{culprit.ops[0]} alone"
    ops = count(len(culprit.ops), "op") if culprit.ops[6:] else ops
    what = f"{' with '.join(culprit.passes)}, on {ops}" if culprit.passes else ops
    return f"{what}; reduced from {total} in {runs}"


def where_text(finding: Finding) -> str:
    """A line for each op at fault in a model, and one for the others that fail alike."""
    if not (culprit := finding.culprit):
        return ""
    pairs = zip(culprit.ops, culprit.places, strict=False)
    lines = [f"{culprit.model}: {op} at {place}" for op, place in pairs]
    lines += [f"{culprit.model}: likewise at {place}" for place in culprit.alike[:_PLACES]]
    if rest := [place.op for place in culprit.alike[_PLACES:]]:
        lines.append(f"{culprit.model}: likewise at {', '.join(rest)}")
    return "\n".join(lines)


def without_text(finding: Finding) -> str:
    """How the model fared once the op or the pass was taken out."""
    if not (finding.culprit and (outcome := finding.culprit.without)):
        return ""
    what = "the model" if finding.culprit.passes else "the rest of the model, on traced inputs,"
    fared = (
        "passes"
        if outcome is Outcome.PASS
        else "has another fault"
        if outcome.failure
        else f"is {outcome}"
    )
    return f"{what} {fared}"


def replay_command(finding: Finding, folder: Path = Path()) -> str:
    """To be run in the report folder, wherever that is now, unless its path is given."""
    backend = ["--backend", finding.backend] if finding.backend else []
    return shlex.join(["python", "-m", "trt_ut", "replay", str(folder / finding.case), *backend])


def places(findings: Sequence[Finding]) -> str:
    outcomes: dict[str, dict[str, None]] = {}
    for finding in findings:
        kind = finding.signature.kind
        way = f"{kind} {finding.outcome}" if kind and kind != FINITE else finding.outcome
        outcomes.setdefault(way, {})[finding.op] = None
    return "; ".join(f"{outcome} in {', '.join(ops)}" for outcome, ops in outcomes.items())


def installs(results: Results) -> list[str]:
    """What ran and where its packages came from, and then the same of the base."""

    def listed(versions: dict[str, str]) -> str:
        return ", ".join(map(" ".join, versions.items()))

    def sources(origins: dict[str, str]) -> list[str]:
        return [f"  {name} from {origin}" for name, origin in origins.items()]

    where, base = f" on {results.gpu}" if results.gpu else "", results.base
    own = f"{' + '.join(results.backends)}{where}, seed {results.seed}: {listed(results.versions)}"
    lines = [own, *sources(results.origins)]
    if base:
        lines += [f"against {base.python}: {listed(base.versions)}", *sources(base.origins)]
    return lines if results.backends else []


def same_files_warning(base: Base | None, backends: Sequence[str]) -> str:
    """For the top of the output."""
    clause = same_files_clause(base, backends)
    return clause and f"{clause[0].upper()}{clause[1:]}, so no change to them can fail this gate."


def converter_reach(results: Results) -> str:
    """Of the functions that the scan entered. Empty for a backend that does not count."""
    entered = [each for each in results.converters.values() if each.lines_reached]
    lines = sum(e.lines_reached for e in entered), sum(e.lines for e in entered)
    branches = sum(e.branches_reached for e in entered), sum(e.branches for e in entered)
    told = "The scan entered {} of the converters' {} functions, and reached {} of their {} lines "
    told += "and {} of their {} branches."
    every = len(results.converters)
    return told.format(len(entered), every, *lines, *branches) if every else ""


def is_fixed(bug: KnownBugStatus, results: Results) -> bool:
    """Its pinned case passes, and no finding is of that bug, in any op or way."""
    return bug.status == "fixed" and all(each.bug != bug.bug for each in results.every_finding())


def fixed_bugs(results: Results) -> list[str]:
    """The listed bugs that no longer show, where that is news and no problem."""
    prune = ". `python -m trt_ut baseline prune` removes {}"
    lines = [
        f"{op.op}: {bug.cause.rstrip('.')}" + (prune.format(bug.baseline) if bug.baseline else "")
        for op in results.ops
        for bug in op.known_bugs
        if is_fixed(bug, results) and (bug.baseline or not op.problems)
    ]
    return list(dict.fromkeys(lines))


def failure_text(report: OpReport, folder: Path | None) -> str:
    parts = [finding_text(f, folder, entry=True) for f in report.findings if not f.known]
    parts += [f"{op.op}: {problem}" for op in report.ops for problem in problems(op)]
    return "\n\n".join(filter(None, [report.error, *parts]))


def printable(text: str) -> str:
    """Text from a case or a log, without the control characters that would drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def _workaround_text(finding: Finding) -> str:
    if not (culprit := finding.culprit):
        return ""
    return culprit.workaround or (
        culprit.no_workaround and f"no workaround: {culprit.no_workaround}"
    )
