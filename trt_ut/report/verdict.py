"""The verdict of an op and of a whole run."""

from ..core.errors import EXIT_FINDINGS, EXIT_OK, EXIT_UNAVAILABLE
from ..core.outcomes import Outcome
from ..core.results import Finding, OpResult, Results

_MAX_INVALID_SHARE = 0.05


def judged(op: OpResult) -> int:
    return sum(count for outcome, count in op.outcomes.items() if outcome.judged)


def problems(op: OpResult) -> list[str]:
    """What fails an op besides its findings."""
    invalid = op.outcomes.get(Outcome.INVALID, 0)
    total = sum(op.outcomes.values())
    if invalid <= _MAX_INVALID_SHARE * total:
        return op.problems
    reason = main_reason(op, Outcome.INVALID)
    return [*op.problems, f"native Paddle rejected {invalid} of {total} cases: {reason}"]


def main_reason(op: OpResult, outcome: Outcome) -> str:
    reasons = op.reasons.get(outcome, {})
    return max(reasons, key=reasons.__getitem__, default="")


def skip_reason(op: OpResult) -> str:
    """Why an op has no judged case."""
    parts = [
        f"{op.outcomes[outcome]} {outcome} ({main_reason(op, outcome)})"
        for outcome in Outcome
        if op.outcomes.get(outcome) and not outcome.judged
    ]
    return "no case was judged: " + ("; ".join(parts or op.warnings) or "none ran")


def findings_of(op: OpResult, findings: list[Finding]) -> list[Finding]:
    return [found for found in findings if (found.op, found.backend) == (op.op, op.backend)]


def op_status(op: OpResult, findings: list[Finding]) -> str:
    """One of "failed", "skipped", "known" (only known bugs failed) and "passed"."""
    own = findings_of(op, findings)
    if problems(op) or any(not found.known for found in own):
        return "failed"
    if not judged(op):
        return "skipped"
    return "known" if own else "passed"


def verdict(results: Results) -> tuple[int, str]:
    """The exit code, and one sentence that says why."""
    new = sum(not found.known for found in results.findings)
    troubled = sum(bool(problems(op)) for op in results.ops)
    if new or troubled:
        parts = [f"{_count(new, 'new finding')}"] if new else []
        parts += [f"{_count(troubled, 'op')} with a problem"] if troubled else []
        return EXIT_FINDINGS, "Failed: " + ", ".join(parts)
    if results.errors:
        return EXIT_UNAVAILABLE, "Not run in full: " + results.errors[0].splitlines()[0]
    cases = sum(map(judged, results.ops))
    if not cases:
        return EXIT_UNAVAILABLE, "Nothing was tested: no case was judged"
    rest = ""
    for status, noun in (("known", "known bug"), ("preexisting", "pre-existing finding")):
        # One cause may be listed for several ops.
        causes = {each.cause or each.id for each in results.findings if each.status == status}
        rest += f", {_count(len(causes), noun)}" if causes else ""
    rest += f"; {_count(len(results.not_run), 'op')} not run" if results.not_run else ""
    if not results.complete:
        return EXIT_UNAVAILABLE, f"Unfinished: nothing new in {_count(cases, 'case')}{rest}"
    return EXIT_OK, f"Passed: nothing new in {_count(cases, 'case')}{rest}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
