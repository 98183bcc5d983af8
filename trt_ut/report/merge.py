"""Adding results together: the rounds of one op, and the shards of one scan."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from ..bugs.entry import NOT_OF_THE_INSTALL
from ..bugs.matching import same_bug
from ..core.errors import UsageError
from ..core.features import ABSENT, PRECISION, Aspect, Feature, Value
from ..core.results import Converter, Finding, Machine, OpResult, Reach, Results, Run

K = TypeVar("K")
_MISSING = "missing shards: "
_STATUS_ORDER = ("not-run", "reproduced", "too-wide", "fixed")


def add_op(results: Results, new: OpResult) -> None:
    old = next((op for op in results.ops if (op.op, op.backend) == (new.op, new.backend)), None)
    if old is None:
        results.ops.append(new)
        results.ops.sort(key=lambda op: op.op)
        return
    old.engines += new.engines
    old.networks += new.networks
    old.network_outcomes = _added(old.network_outcomes, new.network_outcomes)
    old.unconfirmed += new.unconfirmed
    if new.networks_changed is not None:
        old.networks_changed = (old.networks_changed or 0) + new.networks_changed
    old.network_diff = min(filter(None, (old.network_diff, new.network_diff)), key=len, default="")
    old.comparisons += new.comparisons
    old.depths = old.depths or new.depths
    old.unstable += new.unstable
    old.seconds = round(old.seconds + new.seconds, 2)
    old.masked = max(old.masked, new.masked)
    old.cut_short |= new.cut_short
    old.xfail |= new.xfail
    old.base_outcomes = _added(old.base_outcomes, new.base_outcomes)
    old.outcomes = _added(old.outcomes, new.outcomes)
    for cell, counts in new.cells.items():
        old.cells[cell] = _added(old.cells.get(cell, {}), counts)
    for outcome, reasons in new.reasons.items():
        old.reasons[outcome] = _added(old.reasons.get(outcome, {}), reasons)
    for precision, used in new.tolerance_used.items():
        old.tolerance_used[precision] = max(used, old.tolerance_used.get(precision, 0.0))
    old.tried = sorted([*old.tried, *new.tried], key=lambda tried: tried.rank)
    old.reach = {
        feature: _added(_values(old.reach, feature), _values(new.reach, feature))
        for feature in old.reach | new.reach
    }
    old.unjudged = [part for part in old.unjudged if part in new.unjudged]
    old.workaround = old.workaround or new.workaround
    old.problems = _union(old.problems, new.problems)
    old.warnings = _union(old.warnings, new.warnings)
    bugs = sorted([*old.known_bugs, *new.known_bugs], key=lambda b: _STATUS_ORDER.index(b.status))
    old.known_bugs = list({(bug.bug, bug.outcome, bug.baseline): bug for bug in bugs}.values())
    shares = {(bug.bug, bug.outcome, bug.baseline): bug.share for bug in bugs if bug.share}
    for bug in old.known_bugs:
        bug.share = shares.get((bug.bug, bug.outcome, bug.baseline), 0.0)


def add_converters(results: Results, new: Mapping[str, Converter]) -> None:
    for key, each in new.items():
        old = results.converters.get(key, each)
        missed = [point for point in each.missed if point in old.missed]
        unjudged = [line for line in each.unjudged if line in old.unjudged]
        results.converters[key] = replace(each, missed=missed, unjudged=unjudged)


def add_installs(results: Results, new: Machine | Results) -> None:
    """Hosts and merged runs may have their packages in different places."""
    for name, origin in new.origins.items():
        places = (each.split(" and ") for each in (results.origins.get(name, ""), origin))
        results.origins[name] = " and ".join(_union(*places))
    if new.base:
        first = results.base or new.base
        results.base = replace(first, same_files=_union(first.same_files, new.base.same_files))


def add_findings(findings: list[Finding], news: Iterable[Finding]) -> list[tuple[Finding, Finding]]:
    """Count each of one scan's findings under the same bug if that is there.

    Returns the pairs of one bug: the better shrunk, which is kept, and the one that is dropped.
    """
    earlier, pairs = len(findings), []
    for new in news:  # their scan has told its new ones apart already
        others = findings if new.known else findings[:earlier]
        if (position := next((i for i, old in enumerate(others) if same_bug(old, new)), -1)) < 0:
            findings.append(new)
            continue
        old = findings[position]
        kept, dropped = (new, old) if new.shrinking and not old.shrinking else (old, new)
        kept.count, kept.ranks = old.count + new.count, sorted({*old.ranks, *new.ranks})
        kept.cells = _added(old.cells, new.cells) if old.cells and new.cells else {}
        findings[position] = kept
        pairs.append((kept, dropped))
    return pairs


def merge(sources: Mapping[str, Results]) -> Results:
    """The findings come back one by one, and not yet joined by cause."""
    _check_pairs(sources)
    runs = list(sources.values())
    merged = Results(seed=runs[0].seed, options=dict(runs[0].options))
    if len(runs) == 1:
        merged.id, merged.runs = runs[0].id, runs[0].runs
    else:
        merged.runs = [each for run in runs for each in _runs_in(run)]
    for name, run in sources.items():
        if not (run.ops or run.shards or run.errors or run.not_run or run.empty_runs):
            run.empty_runs = [name]
    for run in runs:
        if repeated := set(run.shards) & set(merged.shards):
            raise UsageError(f"shard {repeated.pop()} is given twice")
        merged.backends = _union(merged.backends, run.backends)
        merged.gpu = ", ".join(_union(*((r.gpu or "").split(", ") for r in (merged, run)))) or None
        for name in ("notes", "shards", "errors", "not_run", "empty_runs"):
            setattr(merged, name, _union(getattr(merged, name), getattr(run, name)))
        merged.started = min(filter(None, (merged.started, run.started)), default="")
        merged.seconds = max(merged.seconds, run.seconds)
        merged.warm_after = max(merged.warm_after, run.warm_after)
        merged.complete &= run.complete
        add_installs(merged, run)
        add_converters(merged, run.converters)
        merged.harvest = run.harvest if len(runs) == 1 else []  # their files stay where they are
        merged.replayed += run.replayed
        for op in run.ops:
            add_op(merged, op)
        for finding in (findings := run.every_finding()):
            finding.others = []
        add_findings(merged.findings, findings)
    merged.not_run = sorted(set(merged.not_run) - {op.op for op in merged.ops})
    if len(seeds := sorted({run.seed for run in runs})) > 1:
        merged.notes.append(f"Merged from runs with the seeds {', '.join(map(str, seeds))}.")
    merged.versions = {
        name: " and ".join(_union([run.versions.get(name, "") for run in runs]))
        for run in runs
        for name in run.versions
    }
    merged.errors = [error for error in merged.errors if not error.startswith(_MISSING)]
    totals = {shard.partition("/")[2] for shard in merged.shards}
    wanted = [f"{k}/{n}" for n in sorted(totals) if n.isdigit() for k in range(1, int(n) + 1)]
    if missing := [shard for shard in wanted if shard not in merged.shards]:
        merged.errors.append(_MISSING + ", ".join(missing))
    return merged


def _runs_in(results: Results) -> list[Run]:
    own = Run(id=results.id, seed=results.seed, versions=results.versions, options=results.options)
    return results.runs or [own]


def _check_pairs(sources: Mapping[str, Results]) -> None:
    ids = {name: {each.id for each in _runs_in(run)} for name, run in sources.items()}
    ops = {name: {(op.op, op.backend) for op in run.ops} for name, run in sources.items()}
    for (first, a), (second, b) in itertools.combinations(sources.items(), 2):
        if ids[first] & ids[second]:
            raise UsageError(
                f"{first} and {second} hold one run: given twice, it would count twice"
            )
        differing = [
            f"{name} {version} and {b.versions[name]}"
            for name, version in a.versions.items()
            if b.versions.get(name, version) != version and name not in NOT_OF_THE_INSTALL
        ]
        if differing and (shared := ops[first] & ops[second]):
            raise UsageError(
                f"{first} and {second} both ran {min(shared)[0]}, on {', '.join(differing)}, "
                "so their counts cannot be added. To compare two installs, scan with --against."
            )


def _added(a: dict[K, int], b: dict[K, int]) -> dict[K, int]:
    return {key: a.get(key, 0) + b.get(key, 0) for key in a | b}


def _values(reach: Reach, feature: Feature) -> dict[Value, int]:
    """An attribute or input that a round never met was absent from all of its cases."""
    cases = sum(reach.get(PRECISION, {}).values())
    return reach.get(feature, {ABSENT: cases} if cases and feature.aspect is Aspect.ITSELF else {})


def _union(*lists: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items if item))
