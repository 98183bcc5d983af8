"""How much of an op's ranked list one pytest item runs."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from .options import DEFAULT_EXAMPLES, Options

_KNOWN_CASES = 2
# The rank at which each round of a time budget ends. The first is short, so that a GPU which builds
# forty engines a minute still reaches every built-in op in ten minutes.
_ROUND_ENDS = (2, 6, 12, 24, 48, 96, 192, 384, 768, 1536)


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
    pinned: bool  # whether the pinned case of each known bug is run


def budgets(options: Options) -> list[Budget]:
    """One budget, or under a time budget one for each round."""
    known = 0 if options.skip_known_bugs else _KNOWN_CASES
    if options.time_budget is None:
        n = options.examples or DEFAULT_EXAMPLES
        return [
            Budget(
                start=0,
                stop=max(300, 12 * n),
                examples=n,
                tries=max(32, 4 * n),
                foreseen_blocked=max(1, n // 5),
                blocked=max(4, n // 2),
                known=known,
                shrink_seconds=options.shrink_budget,
                pinned=not options.skip_known_bugs,
            )
        ]
    stops = sorted({min(end, options.examples or end) for end in _ROUND_ENDS})
    shrink = min(options.shrink_budget, options.time_budget / 50)
    # Nothing is shrunk, and no pinned case is run, until every op has had its first cases.
    return [
        Budget(
            start=start,
            stop=stop,
            examples=stop - start,
            tries=stop - start,
            foreseen_blocked=1,
            blocked=max(2, (stop - start) // 4),
            known=0 if start else known,
            shrink_seconds=shrink if start else 0.0,
            pinned=not options.skip_known_bugs and stop == max(stops[:2]),
        )
        for start, stop in itertools.pairwise([0, *stops])
    ]
