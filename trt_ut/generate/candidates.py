"""An op's endless ranked list of candidates, drawn a pool at a time."""

from __future__ import annotations

import itertools
import random
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..cases.case import Case
from .choices import Choices, Tape, play
from .feeds import stable_seed
from .selection import rank
from .strategies import Draw

POOL = 300


@dataclass(frozen=True)
class Candidate:
    case: Case
    choices: Choices | None = None  # None where the case was not drawn, and so cannot be redrawn


class Candidates:
    """The list depends only on `key` and on what `build` draws."""

    def __init__(self, build: Callable[[Draw], Case] | None, key: object) -> None:
        self.build, self._key = build, key
        self._first: list[Candidate] | None = None
        self._drawing = threading.Lock()

    def first_pool(self) -> list[Candidate]:
        with self._drawing:
            if self._first is None:
                self._first = self._pool(0)
            return self._first

    def __iter__(self) -> Iterator[Candidate]:
        seen: set[str] = set()
        for number in itertools.count():
            pool = self._pool(number) if number else self.first_pool()
            fresh = [each for each in pool if each.case.fingerprint not in seen]
            if not fresh:
                return
            seen.update(each.case.fingerprint for each in fresh)
            yield from fresh

    def unranked(self, number: int = 0) -> list[Candidate]:
        """A pool in the order in which it was drawn, without repeats."""
        assert self.build
        tapes = (Tape(rng=random.Random(stable_seed(self._key, number, i))) for i in range(POOL))
        distinct = {
            case.fingerprint: Candidate(case, tuple(tape.played))
            for tape, case in play(self.build, tapes)
        }
        return list(distinct.values())

    def _pool(self, number: int) -> list[Candidate]:
        drawn = self.unranked(number)
        return [drawn[index] for index in rank([each.case for each in drawn])]
