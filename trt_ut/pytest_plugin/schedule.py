"""The order of a time budget's rounds: first cases for every op, then like shares of the time.

One op's engines can take twenty times as long as another's. In the plain order of rounds, the slow
ops would use up the budget while the quick ones had barely begun.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from ..engine.budget import Budget
from .node_ids import op_and_round

# What a candidate costs at least, to draw and to rank, even if the backend declines it at once.
_LEAST_SECONDS = 0.05
# Above this a candidate's time goes into compiling kernels, which takes a core and which the worker
# keeps. Below, it goes into timing them on the card, which slows down if too many jobs do so.
_SLOW_SECONDS = 4.0
_MISPLACED = 3.0  # the factor by which an item is put back if it does not suit the job that asks


class Pace:
    """A pytest plugin that sorts the waiting items whenever one ends."""

    def __init__(self, rounds: Sequence[Budget]) -> None:
        self._rounds = rounds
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
        each = max(self._seconds_each(op), _LEAST_SECONDS)
        return each * self._rounds[number].stop, number

    def key_for_job(self, node_id: str, own: Collection[str], crowded: bool) -> tuple[float, int]:
        """For a job that has run the ops in `own`. `crowded`: enough others run quick ops."""
        weight, number = self.key(node_id)
        misplaced = crowded if self.is_quick(node_id) else _op(node_id) not in own
        return weight * (_MISPLACED if misplaced else 1.0), number

    def is_quick(self, node_id: str) -> bool:
        return self._seconds_each(_op(node_id)) < _SLOW_SECONDS

    def _seconds_each(self, op: str) -> float:
        return self._seconds[op] / self._candidates[op] if self._candidates[op] else math.inf

    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        """Without xdist. pytest has already chosen the item after this one."""
        items = item.session.items
        waiting = slice(items.index(item) + 2, None)
        items[waiting] = sorted(items[waiting], key=lambda each: self.key(each.nodeid))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        return _Scheduling(self, config, log) if config.getvalue("dist") == "load" else None


class _Scheduling(LoadScheduling):  # type: ignore[misc]
    def __init__(self, pace: Pace, config: pytest.Config, log: Any) -> None:
        super().__init__(config, log)
        self._pace = pace
        self._ops: defaultdict[Any, set[str]] = defaultdict(set)
        self.maxschedchunk = 1  # an item that has been sent can no longer be moved

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        pace, names, own = self._pace, self.collection, self._ops[node]
        own.add(_op(names[item_index]))
        # The item chosen now runs after the one that this job has queued, as do the others' last.
        others = [queue[-1] for job, queue in self.node2pending.items() if queue and job != node]
        crowded = 2 * sum(pace.is_quick(names[index]) for index in others) > len(others)
        self.pending.sort(key=lambda index: pace.key_for_job(names[index], own, crowded))
        super().mark_test_complete(node, item_index, duration)


def _op(node_id: str) -> str:
    return (op_and_round(node_id) or ("", 0))[0]
