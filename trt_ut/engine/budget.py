"""How much of an op's ranked list one scan runs."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

from ..core.options import DEFAULT_EXAMPLES, DEFAULT_SCREEN, DEFAULT_SHRINK_RUNS, Options
from ..core.outcomes import Outcome
from ..core.verdict import Verdict
from ..triage.shrink import Allowance
from ..triage.standing import is_preexisting

_KNOWN_CASES = 2
_TRIES_WITH_NONE_JUDGED = 100  # as where an op has no converter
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
    surely_blocked: int  # builds of cases whose values are known to be blocked
    blocked: int  # builds that turn out to be blocked
    known: int  # cases that match each known bug
    shrinking: Allowance
    pinned: bool  # whether the pinned case of each known bug is run
    skip_known: bool  # whether no case of a listed bug is
    proves: bool  # whether triggers are tried on fresh cases, where those are cheap
    surveys: bool  # whether such cases are tried on an op with no finding too
    screened: range  # the ranks to begin with, and so the number of networks to judge

    def screening(self) -> Budget:
        """For networks, which are so cheap that a known bug stands in for none."""
        start, n = self.screened.start, len(self.screened)
        stop = self.screened.stop if self.stop - self.start == self.examples else 300 + 3 * n
        known = self.known and stop
        return replace(
            self, start=start, stop=stop, examples=n, tries=2 * n, blocked=50, known=known
        )


@dataclass
class Spent:
    budget: Budget
    judged: int = 0
    tries: int = 0
    blocked: int = 0
    surely_blocked: int = 0

    def add(self, verdict: Verdict, *, sure: bool) -> None:
        outcome = verdict.outcome
        self.tries += verdict.built or outcome is not Outcome.SKIPPED
        self.judged += outcome.judged and (verdict.screened or not is_preexisting(verdict))
        if outcome is Outcome.BLOCKED:
            self.surely_blocked += sure
            self.blocked += not sure

    @property
    def examples_left(self) -> int:
        return self.budget.examples - self.judged

    @property
    def wants_more(self) -> bool:
        budget = self.budget
        tries = budget.tries if self.judged else min(budget.tries, _TRIES_WITH_NONE_JUDGED)
        within = self.tries < tries and self.blocked < budget.blocked + self.judged
        return within and self.examples_left > 0


def budgets(options: Options) -> list[Budget]:
    """One budget, or under a time budget one for each round."""
    known = 0 if options.skip_known_bugs else _KNOWN_CASES
    screen = DEFAULT_SCREEN if options.screen is None else options.screen
    runs = DEFAULT_SHRINK_RUNS if options.shrink_runs is None else options.shrink_runs
    if options.time_budget is None:
        n = options.examples or DEFAULT_EXAMPLES
        is_sized = options.examples is not None or options.screen is not None
        return [
            Budget(
                start=0,
                stop=max(300, 12 * n),
                examples=n,
                tries=max(32, 4 * n),
                surely_blocked=max(1, n // 5),
                blocked=max(4, n // 2),
                known=known,
                shrinking=Allowance(runs, options.shrink_budget),
                pinned=not options.skip_known_bugs,
                skip_known=options.skip_known_bugs,
                proves=options.shrink_budget > 0 and not options.against,
                surveys=options.no_known_bugs and not (options.baseline or is_sized),
                screened=range(screen),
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
            surely_blocked=1,
            blocked=max(2, (stop - start) // 4),
            known=0 if start else known,
            shrinking=Allowance(runs, shrink if start else 0.0),
            pinned=not options.skip_known_bugs and stop == max(stops[:2]),
            skip_known=options.skip_known_bugs,
            proves=False,
            surveys=False,
            screened=range(*(-(-end * screen // DEFAULT_EXAMPLES) for end in (start, stop))),
        )
        for start, stop in itertools.pairwise([0, *stops])
    ]
