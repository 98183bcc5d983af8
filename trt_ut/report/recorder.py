"""Counting verdicts into an op's result."""

from ..core import outcomes
from ..core.features import mode
from ..core.results import OpResult, Tried
from ..execute.classify import Verdict

_MAX_REASONS = 8


def count(result: OpResult, verdict: Verdict, rank: int | None = None) -> None:
    case, outcome = verdict.case, verdict.outcome
    result.engines += verdict.built
    result.comparisons += verdict.comparisons
    _increment(result.outcomes, outcome)
    _increment(result.cells.setdefault(f"{case.precision}/{mode(case)}", {}), outcome)
    if outcome in outcomes.UNJUDGED:
        reasons = result.reasons.setdefault(outcome, {})
        room = verdict.detail in reasons or len(reasons) < _MAX_REASONS
        _increment(reasons, verdict.detail if room else "other reasons")
    if outcome == outcomes.PASS:
        used = max(result.tolerance_used.get(case.precision, 0.0), round(verdict.used, 4))
        result.tolerance_used[case.precision] = used
    if rank is not None:
        detail = verdict.detail if verdict.failed else ""
        result.tried.append(Tried(rank, outcome, detail, verdict.built))


def _increment(counts: dict[str, int], key: str) -> None:
    counts[key] = counts.get(key, 0) + 1
