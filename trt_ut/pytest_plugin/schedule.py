"""The order of a time budget's rounds: first cases for every op, then like shares of the time.

One op's engines can take twenty times as long as another's. In the plain order of rounds, the slow
ops would use up the budget while the quick ones had barely begun.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pytest
from xdist.scheduler import LoadScheduling

from ..engine.budget import budgets
from .node_ids import op_and_round
from .settings import Settings

# What a candidate costs at least, to draw and to rank, even if the backend declines it at once.
_LEAST_SECONDS = 0.05
T = TypeVar("T")


class Schedule:
    """A pytest plugin that sorts the waiting items whenever one ends."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._rounds = settings, budgets(settings.options)
        self.dropped = False  # whether time ran out with items waiting
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._candidates: defaultdict[str, int] = defaultdict(int)

    def record(self, node_id: str, seconds: float) -> None:
        if found := op_and_round(node_id):
            op, budget = found[0], self._rounds[found[1]]
            self._seconds[op] += seconds
            self._candidates[op] += budget.stop - budget.start

    def key(self, node_id: str) -> tuple[float, int]:
        """The time that the item's op is likely to have had when the item ends, and its round."""
        op, number = op_and_round(node_id) or ("", 0)
        if number == 0:
            return 0.0, 0
        each = self._seconds[op] / self._candidates[op] if self._candidates[op] else math.inf
        return max(each, _LEAST_SECONDS) * self._rounds[number].stop, number

    def arranged(self, waiting: Sequence[T], node_id: Callable[[T], str]) -> list[T]:
        """Sorted; and once the time is up, without the scans, as even to skip one takes a while."""
        if self._settings.seconds_left <= 0:
            others = [each for each in waiting if not op_and_round(node_id(each))]
            self.dropped |= len(others) < len(waiting)
            return others
        return sorted(waiting, key=lambda each: self.key(node_id(each)))

    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        """Without xdist. pytest has already chosen the item after this one."""
        items = item.session.items
        waiting = slice(items.index(item) + 2, None)
        items[waiting] = self.arranged(items[waiting], lambda each: each.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        return _Scheduling(self, config, log) if config.getvalue("dist") == "load" else None


class _Scheduling(LoadScheduling):  # type: ignore[misc]
    def __init__(self, schedule: Schedule, config: pytest.Config, log: Any) -> None:
        super().__init__(config, log)
        self._schedule = schedule
        self.maxschedchunk = 1  # an item that has been sent can no longer be moved

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        self.pending[:] = self._schedule.arranged(self.pending, self.collection.__getitem__)
        super().mark_test_complete(node, item_index, duration)
