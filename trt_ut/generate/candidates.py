"""An op's endless ranked list of candidates, drawn a pool at a time."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..authoring.strategies import Draw
from ..core.case import Case
from .choices import Choices, Tape, play
from .feeds import stable_seed
from .kinds import Kind, Reserved
from .selection import orders

POOL = 300
_KEPT = 15  # about so many of a pool's best cases are in any default scan
_SEARCHED = 1500  # further draws for a form that the pool lacks
_TRIES = 40  # ordinary cases that are drawn again for one reserved rank


@dataclass(frozen=True)
class Candidate:
    case: Case
    choices: Choices | None = None  # None where the case was not drawn, and so cannot be redrawn
    place: int | None = None  # which of its pool's draws it was, plus POOL for each further kind


class Candidates:
    """The list depends only on `key` and on the op module."""

    def __init__(
        self,
        build: Callable[[Draw], Case] | None,
        key: object,
        reserved: Sequence[Reserved] = (),
        is_known: Callable[[Case, Kind], bool] = lambda case, kind: False,
    ) -> None:
        """With `reserved` ranks, the first thing that `build` draws is the kind.

        `is_known` tells whether a known bug would hide an ordinary case that was made of a kind.
        """
        self.build, self._key, self._is_known = build, key, is_known
        self._reserved = sorted(reserved, key=lambda each: each.rank)
        self._kinds = list(dict.fromkeys([Kind(), *(each.kind for each in reserved)]))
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

    def unranked(self, number: int = 0, size: int = POOL) -> list[Candidate]:
        """A pool in the order in which it was drawn, without repeats."""
        distinct = {each.case.fingerprint: each for each in self._draw(number, range(size))}
        return list(distinct.values())

    def of_another_scan(self, number: int, count: int, of_each_kind: int) -> list[Candidate]:
        """The best of a pool, and further cases of each kind that has reserved ranks."""
        starts = range(POOL, POOL * len(self._kinds), POOL)
        places = [start + offset for offset in range(of_each_kind) for start in starts]
        return self._pool(number)[:count] + self._draw(number, places)

    def variants(
        self, parents: Sequence[Candidate], count: int, seed: int, changes: int = 3
    ) -> list[Candidate]:
        """Of the parents in turn, each with up to so many choices made anew."""
        tapes = []
        for number, parent in enumerate(itertools.islice(itertools.cycle(parents), count)):
            rng = random.Random(stable_seed(self._key, seed, number))
            choices = list(parent.choices or ())
            for _ in range(rng.randint(1, changes)):
                choices[rng.randrange(len(choices))] = None
            tapes.append(Tape(choices, rng))
        drawn = play(self.build, tapes) if self.build and tapes else ()
        return [Candidate(case, tuple(tape.played)) for tape, case in drawn]

    def _draw(self, number: int, places: Iterable[int]) -> list[Candidate]:
        assert self.build
        tapes = {place: self._tape(number, place) for place in places}
        place_of = {id(tape): place for place, tape in tapes.items()}
        return [
            Candidate(case, tuple(tape.played), place_of[id(tape)])
            for tape, case in play(self.build, tapes.values())
        ]

    def _tape(self, number: int, place: int) -> Tape:
        kind, ordinary = divmod(place, POOL)
        if kind >= len(self._kinds):  # a further draw, in search of a form
            kind, ordinary = 0, place
        prefix = self._kinds[kind].choices if self._reserved else []
        return Tape(prefix, random.Random(stable_seed(self._key, number, ordinary)))

    def _pool(self, number: int) -> list[Candidate]:
        drawn = self.unranked(number)
        best, plainest = orders([each.case for each in drawn])
        pool, plain = [drawn[index] for index in best], [drawn[index] for index in plainest]
        # A twist goes to the plainer of the cases that reserved ranks push out of a default scan.
        likely = {each.place for each in plain[: len(plain) // 3]}
        pushed = sorted(pool[_KEPT:] + pool[:_KEPT], key=lambda each: each.place not in likely)
        filled: list[tuple[Reserved, Candidate]] = []
        for reserved in self._reserved:
            extent, twist = reserved.kind
            used = {(found.place or 0) % POOL for _, found in filled}
            order = pushed if extent == "small" and twist != "plain" else plain
            free = [each for each in order if each.place not in used]
            alike = [found for each, found in filled if each.kind == reserved.kind]
            if found := self._fill(number, reserved, free, alike):
                filled.append((reserved, found))
        pool = [each for each in pool if all(each is not found for _, found in filled)]
        for reserved, found in filled:
            pool.insert(reserved.rank, found)
        return pool

    def _fill(
        self,
        number: int,
        reserved: Reserved,
        free: list[Candidate],
        alike: Sequence[Candidate],
    ) -> Candidate | None:
        """If possible, a case that no known bug hides and, if it is large, of sizes of its own."""
        kind, shift = reserved.kind, POOL * self._kinds.index(reserved.kind)
        if kind == Kind():
            free = next(filter(None, self._with_form(number, reserved.score, free)), [])
        free.sort(key=lambda each: reserved.score(each.case), reverse=True)
        clear = (each for each in free if not self._is_known(each.case, kind))
        taken, first = [_largest_sizes(each.case) for each in alike], None
        for each in itertools.chain(itertools.islice(clear, _TRIES), free[:_TRIES]):
            assert each.place is not None
            for found in self._draw(number, [shift + each.place]) if shift else [each]:
                if kind.extent != "large" or _largest_sizes(found.case) not in taken:
                    return found
                first = first or found
        return first

    def _with_form(
        self, number: int, form: Callable[[Case], object], drawn: Sequence[Candidate]
    ) -> Iterator[list[Candidate]]:
        """Those that have it: of the pool, and then of further draws, some at a time."""
        start = POOL * len(self._kinds)
        places = (range(n, n + _TRIES) for n in range(start, start + _SEARCHED, _TRIES))
        for batch in itertools.chain([drawn], (self._draw(number, each) for each in places)):
            yield [each for each in batch if form(each.case)]


def _largest_sizes(case: Case) -> list[int]:
    """The two largest, which tell one option of `Draw.enlarge` from another."""
    shapes = [span.opt for span in case.ranges.values()] + [a.shape for a in case.weights.values()]
    return sorted({size for shape in shapes for size in shape})[-2:]
