"""The cases that a scan would try first, found without starting a backend."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..backends.registry import AUTO, MAIN_BACKEND
from ..core.case import Case
from ..core.options import Options
from .target import Target


def first_cases(target: Target, options: Options) -> Iterator[Case]:
    """With no backend to ask, known bugs of any version count."""
    backends = {MAIN_BACKEND if name == AUTO else name for name in options.backend}
    (budget,) = target.budgets(replace(options, time_budget=None))
    masking = not (options.no_known_bugs or options.against)
    bugs = [entry for entry in target.known_bugs if masking and backends <= set(entry.backends)]
    taken: Counter[int] = Counter()

    def wanted(case: Case) -> bool:
        matching = [index for index, bug in enumerate(bugs) if bug.when(case)]
        if any(taken[index] >= budget.known for index in matching):
            return False
        taken.update(matching)
        return True

    ranked = itertools.islice(target.candidates(), budget.stop)
    return itertools.islice(filter(wanted, (each.case for each in ranked)), budget.examples)
