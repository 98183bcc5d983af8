"""The verdict of an op and of a whole run."""

from collections import Counter
from collections.abc import Sequence

from ..core.errors import EXIT_FINDINGS, EXIT_OK, EXIT_UNAVAILABLE
from ..core.outcomes import Outcome
from ..core.results import Base, Finding, OpResult, Results
from .display import count, some

_MAX_INVALID_SHARE = 0.05


def problems(op: OpResult) -> list[str]:
    """What fails an op besides its findings."""
    if op.xfail:
        return []
    invalid = op.outcomes.get(Outcome.INVALID, 0)
    total = sum(op.outcomes.values())
    if invalid <= _MAX_INVALID_SHARE * total:
        return op.problems
    reason = _main_reason(op, Outcome.INVALID)
    return [*op.problems, f"native Paddle rejected {invalid} of {total} cases: {reason}"]


def _main_reason(op: OpResult, outcome: Outcome) -> str:
    reasons = op.reasons.get(outcome, {})
    return max(reasons, key=reasons.__getitem__, default="")


def findings_of(op: OpResult, findings: Sequence[Finding]) -> list[Finding]:
    return [found for found in findings if (found.row, found.backend) == (op.op, op.backend)]


def known_failures(op: OpResult, findings: Sequence[Finding]) -> Counter[Outcome]:
    known = (Counter({f.outcome: f.count}) for f in findings_of(op, findings) if f.known)
    return sum(known, Counter[Outcome]())


def why_unjudged(op: OpResult, findings: Sequence[Finding]) -> str:
    """Empty if a case of the op showed something new, or passed and no block was left out."""
    own = findings_of(op, findings)
    if any(not found.known for found in own):
        return ""
    if op.outcomes.get(Outcome.PASS):
        return f"not all was judged: no verdict on {some(op.unjudged, 6)}" * bool(op.unjudged)
    if own:
        return "no case passed: each that was judged has a known bug"
    parts = [
        f"{op.outcomes[outcome]} {outcome} ({_main_reason(op, outcome)})"
        for outcome in Outcome
        if op.outcomes.get(outcome) and not outcome.judged
    ]
    return "no case was judged: " + ("; ".join(parts or op.warnings) or "none ran")


def op_status(op: OpResult, findings: Sequence[Finding]) -> str:
    """One of "failed", "skipped", "known" (only known bugs failed) and "passed"."""
    own = findings_of(op, findings)
    if problems(op) or _lost_failures(op, own) or any(not found.known for found in own):
        return "failed"
    return "skipped" if why_unjudged(op, own) else "known" if own else "passed"


def _lost_failures(op: OpResult, findings: Sequence[Finding]) -> int:
    """A run that is stopped at the wrong moment can count a failure and not write its finding."""
    shown = {found.outcome for found in findings_of(op, findings)}
    lost = sum(n for each, n in op.engine_outcomes.items() if each.failure and each not in shown)
    # A network's failure is reported with its engine's outcome, or not at all.
    screened = sum(n for each, n in op.network_outcomes.items() if each.failure)
    return lost + (0 if shown else max(screened - op.unconfirmed, 0))


def unjudged_lines(results: Results) -> list[str]:
    """The changed lines that no judged case ran. A shard answers for the functions it entered."""
    is_shard = len(results.shards) == 1 and not results.shards[0].endswith("/1")
    return [
        f"{key.partition(':')[0]}:{line}"
        for key, each in results.converters.items()
        for line in each.unjudged
        if each.lines_reached or not is_shard
    ]


def work_text(ops: Sequence[OpResult]) -> str:
    """The judged cases, with networks and engines apart."""
    cases = sum(n for op in ops for outcome, n in op.engine_outcomes.items() if outcome.judged)
    if not any(op.network_outcomes for op in ops):
        return count(cases, "case")
    compared = [op.networks_changed for op in ops if op.networks_changed is not None]
    changed = f" ({sum(compared) or 'none'} changed)" if compared else ""
    engines = f"{count(cases, 'case')} on engines" if cases else "no engine"
    return f"{count(sum(op.networks for op in ops), 'network')}{changed} and {engines}"


def unjudged(results: Results) -> dict[str, str]:
    """What was asked for and has no verdict: each name, with its op if it has one."""
    findings, several = results.every_finding(), len(results.backends) > 1
    if results.replayed:
        left = [(each.file, each.backend) for each in results.replayed if not each.outcome.judged]
    else:
        left = [
            (name, op.backend)
            for op in results.ops
            for name in op.unjudged or [op.op] * bool(why_unjudged(op, findings))
        ]
    names = {f"{name} on {backend}" if several else name: name for name, backend in left}
    return names | {name: name for name in (*results.not_run, *results.empty_runs)}


def same_files_clause(base: Base | None, backends: Sequence[str]) -> str:
    """Empty unless a gate compares an install with itself."""
    if not (base and base.same_files):
        return ""
    where = "" if set(backends) <= set(base.same_files) else f" for {', '.join(base.same_files)}"
    return f"the base loads the same files as this install{where}"


def verdict(results: Results) -> tuple[int, str]:
    """The exit code, and one sentence that says why."""
    code, sentence = _verdict(results)
    same = same_files_clause(results.base, results.backends)
    return code, f"{sentence}; {same}" if same else sentence


def _verdict(results: Results) -> tuple[int, str]:
    findings, left = results.every_finding(), unjudged(results)
    lines = unjudged_lines(results)
    rest = f"; not judged: {some(list(left), 6)}" if left else ""
    rest += f"; changed, and not run by a judged case: {some(lines, 6)}" if lines else ""
    lost = sum(_lost_failures(op, findings) for op in results.ops)
    failures = {
        "{}": (sum(not found.known for found in results.findings), "new finding"),
        "{} with a problem": (sum(bool(problems(op)) for op in results.ops), "op"),
        "{} whose finding was not written": (lost, "failure"),
    }
    if parts := [form.format(count(n, noun)) for form, (n, noun) in failures.items() if n]:
        return EXIT_FINDINGS, "Failed: " + ", ".join(parts) + rest
    if results.errors:
        return EXIT_UNAVAILABLE, "Not run in full: " + results.errors[0].splitlines()[0]
    if not any(op.outcomes.get(Outcome.PASS) for op in results.ops):
        why = "known bugs left no case to pass" if findings else "no case was judged"
        where = f" in {some(list(left), 6)}" if left else ""
        stopped = "" if results.complete else ", and the run is unfinished"
        return EXIT_UNAVAILABLE, f"Nothing was tested: {why}{where}{stopped}"
    told = f"nothing new in {work_text(results.ops)}"
    for status, noun in (("known", "known bug"), ("preexisting", "pre-existing finding")):
        bugs = {each.bug or each.id for each in findings if each.status == status}
        aside = {each.bug for each in findings if each.status == status and each.aside}
        told += f", {count(len(bugs), noun)}" if bugs else ""
        told += (
            f" ({len(aside)} of the driver or the translator, or kept out by the marker)"
            * bool(aside)
        )
    if not results.complete:
        return EXIT_UNAVAILABLE, f"Unfinished: {told}{rest}"
    required = results.options.get("judged_ops")
    strict = results.options.get("require_judged") or any(op.unjudged for op in results.ops)
    if ((left or lines) and strict) or (lines and required):
        return EXIT_UNAVAILABLE, f"Not all was judged: {told}{rest}"
    if isinstance(required, list | tuple) and (lacking := [n for n in left if left[n] in required]):
        return EXIT_UNAVAILABLE, f"Not judged, though the change touches it: {some(lacking, 6)}"
    return EXIT_OK, f"Passed: {told}{rest}"
