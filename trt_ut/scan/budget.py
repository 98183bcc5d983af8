"""How much of an op's ranked list one pytest item runs."""

from __future__ import annotations

from dataclasses import dataclass

from .options import DEFAULT_EXAMPLES, Options

KNOWN_CASES = 2
_FIRST_ROUND = 6
_ROUNDS = 9


@dataclass(frozen=True)
class Budget:
    """Ranks `start` to `stop` are offered until `examples` are judged or a bound is reached."""

    start: int
    stop: int
    examples: int
    tries: int  # cases sent to the backend, judged or not
    foreseen_blocked: int  # builds of cases whose values are known to be blocked
    blocked: int  # builds that turn out to be blocked
    known: int  # cases that match each known bug
    shrink_seconds: float


def budgets(options: Options) -> list[Budget]:
    """One budget, or under a time budget one for each round."""
    if options.time_budget is None:
        n = options.examples or DEFAULT_EXAMPLES
        return [
            Budget(
                0,
                max(300, 12 * n),
                n,
                max(32, 4 * n),
                max(1, n // 5),
                max(4, n // 2),
                KNOWN_CASES,
                options.shrink_budget,
            )
        ]
    rounds: list[Budget] = []
    start, size = 0, _FIRST_ROUND
    while len(rounds) < _ROUNDS and start < (options.examples or start + 1):
        stop = min(start + size, options.examples or start + size)
        n = stop - start
        # Nothing is shrunk until every op has had its first cases.
        shrink = min(options.shrink_budget, options.time_budget / 50) if start else 0.0
        rounds.append(
            Budget(start, stop, n, n, 1, max(2, n // 4), 0 if start else KNOWN_CASES, shrink)
        )
        start, size = stop, stop
    return rounds
