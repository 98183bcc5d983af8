"""An op's endless ranked list of candidates, drawn a pool at a time."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..authoring.strategies import Draw
from ..core.case import Case
from .choices import Choices, Tape, play
from .extents import SEATS, Seat, choice_for
from .feeds import stable_seed
from .selection import by_plainness, rank

POOL = 300
_TRIES = 40  # small cases that are drawn again for one seat


@dataclass(frozen=True)
class Candidate:
    case: Case
    choices: Choices | None = None  # None where the case was not drawn, and so cannot be redrawn
    place: int | None = None  # which of its pool's draws it was, plus POOL for each further extent


class Candidates:
    """The list depends only on `key` and on what `build` draws."""

    def __init__(
        self, build: Callable[[Draw], Case] | None, key: object, extents: Sequence[str] = ()
    ) -> None:
        """With `extents` other than small, the first thing that `build` draws is the extent."""
        self.build, self._key, self._extents = build, key, ["small", *extents]
        self._first: list[Candidate] | None = None
        #: The places of the first pool's candidates, best first, if another scan has ranked them.
        self.recalled: list[int] = []

    @property
    def drawn(self) -> list[Candidate]:
        """The first pool, or nothing if it has not been needed."""
        return self._first or []

    @property
    def ranking(self) -> list[int]:
        """What another scan of the same list can take as `recalled`."""
        return [each.place for each in self.drawn if each.place is not None]

    def prepare(self, stop: int) -> None:
        """Do now the slow part of what `between` needs for the ranks before `stop`."""
        if stop > len(self.recalled):
            self.first_pool()

    def between(self, start: int, stop: int) -> Iterator[Candidate]:
        """The candidates of these ranks. Where the ranking is recalled, no others are drawn."""
        if not self.drawn and stop <= len(self.recalled):
            found = self._draw(0, self.recalled[start:stop])
            if len(found) == stop - start:  # a host with other libraries may reject some
                return iter(found)
        return itertools.islice(self, start, stop)

    def first_pool(self) -> list[Candidate]:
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
        distinct = {each.case.fingerprint: each for each in self._draw(number, range(POOL))}
        return list(distinct.values())

    def _draw(self, number: int, places: Iterable[int]) -> list[Candidate]:
        assert self.build
        tapes = {place: self._tape(number, place) for place in places}
        place_of = {id(tape): place for place, tape in tapes.items()}
        return [
            Candidate(case, tuple(tape.played), place_of[id(tape)])
            for tape, case in play(self.build, tapes.values())
        ]

    def _tape(self, number: int, place: int) -> Tape:
        extent, small = divmod(place, POOL)
        prefix = [choice_for(self._extents[extent])] if self._extents[1:] else []
        return Tape(prefix, random.Random(stable_seed(self._key, number, small)))

    def _pool(self, number: int) -> list[Candidate]:
        drawn = self.unranked(number)
        cases = [each.case for each in drawn]
        pool = [drawn[index] for index in rank(cases)]
        plain = (
            [drawn[index] for index in by_plainness(cases)] if drawn and self._extents[1:] else []
        )
        seated: list[Candidate] = []
        for position, seat in SEATS.items():
            if seat.extent in self._extents and (found := self._fill(number, seat, plain, seated)):
                seated.append(found)
                pool.insert(position, found)
        return pool

    def _fill(
        self, number: int, seat: Seat, plain: Sequence[Candidate], seated: Sequence[Candidate]
    ) -> Candidate | None:
        """The plainest case that has the seat's extent, if possible with sizes of its own."""
        shift = POOL * self._extents.index(seat.extent)
        fitting = sorted(plain, key=lambda each: each.case.precision != seat.precision)
        places = [shift + each.place for each in fitting if each.place is not None]
        free = [place for place in places if all(place != each.place for each in seated)]
        taken, first = [_largest_sizes(each.case) for each in seated], None
        for place in free[:_TRIES]:
            for found in self._draw(number, [place]):
                if _largest_sizes(found.case) not in taken:
                    return found
                first = first or found
        return first


def _largest_sizes(case: Case) -> list[int]:
    """The two largest, which tell one option of `Draw.enlarge` from another."""
    shapes = [span.opt for span in case.ranges.values()] + [a.shape for a in case.weights.values()]
    return sorted({size for shape in shapes for size in shape})[-2:]
