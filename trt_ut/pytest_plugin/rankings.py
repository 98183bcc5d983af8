"""Passes an op's ranking from one round of a time budget to the next, in whichever process.

To draw and rank a pool takes about a second, which on a CPU backend is more than the round's cases.
A round that starts before the ranking has arrived draws the pool itself, with the same result.
"""

from __future__ import annotations

import contextlib
from collections import deque
from typing import Any

import pytest

from ..generate.candidates import Candidates
from .node_ids import without_round

_CHANNEL = "trt_ut_rankings"


class Rankings:
    """A scan process's side."""

    def __init__(self, config: pytest.Config) -> None:
        self._known: dict[str, list[int]] = {}
        self._channel = getattr(config, "workerinput", {}).get(_CHANNEL)
        if self._channel:
            self._channel.setcallback(self._known.update)

    def prepare(self, node_id: str, candidates: Candidates, stop: int) -> None:
        name = without_round(node_id)
        candidates.recalled = self._known.get(name, [])
        candidates.prepare(stop)
        if (ranking := candidates.ranking) and name != node_id and name not in self._known:
            self._known[name] = ranking
            if self._channel:
                self._channel.send({name: ranking})


class RankingRelay:
    """The controller's side, as a pytest plugin: what one xdist worker sends, all receive."""

    def __init__(self) -> None:
        self._channels: list[Any] = []
        self._arrived: deque[object] = deque()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_CHANNEL] = channel = node.gateway.newchannel()
        channel.setcallback(self._arrived.append)
        self._channels.append(channel)

    def pytest_runtest_logreport(self) -> None:
        """Here and not in the callback, which runs in the thread that reads from the worker."""
        while self._arrived:
            message = self._arrived.popleft()
            for channel in self._channels:
                with contextlib.suppress(OSError):  # the worker has ended
                    channel.send(message)
