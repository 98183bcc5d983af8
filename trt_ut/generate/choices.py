"""Runs Hypothesis strategies on choices of our own, through its interface for other backends.

Hypothesis's own random source mixes in literals from whichever modules are imported. This one is
uniform and depends on a seed alone, and a recorded sequence of choices can be played again,
changed or shrunk.
"""

from __future__ import annotations

import contextlib
import math
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable, UnsatisfiedAssumption
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from ..authoring.strategies import Draw

T = TypeVar("T")
Choices = tuple[Any, ...]
_FEW_OPTIONS = 64  # up to so many, a choice is shrunk one step at a time


@dataclass
class Tape:
    """Answers draws from `prefix`, then at random, or with the simplest value without an `rng`."""

    prefix: Sequence[Any] = ()
    rng: random.Random | None = None
    played: list[Any] = field(default_factory=list)
    options: list[Sequence[Any]] = field(default_factory=list)  # what each draw could have been

    def next(self, options: Sequence[Any], random_value: Callable[[random.Random], Any]) -> Any:
        position = len(self.played)
        value = self.prefix[position] if position < len(self.prefix) else None
        fits = type(value) is type(options[0]) and (not isinstance(value, int) or value in options)
        if not fits:
            value = random_value(self.rng) if self.rng else options[0]
        self.played.append(value)
        self.options.append(options)
        return value

    @property
    def order(self) -> tuple[int, list[int]]:
        """Fewer choices are simpler, and then earlier options."""
        pairs = zip(self.played, self.options, strict=True)
        return len(self.played), [o.index(v) if v in o else len(o) for v, o in pairs]


class _State:
    tape: Tape | None = None


_state = _State()


class _Provider(PrimitiveProvider):
    lifetime = "test_case"

    def _tape(self) -> Tape:
        assert _state.tape
        return _state.tape

    def draw_boolean(self, p: float = 0.5) -> bool:
        if _state.tape is None:  # see `_example`
            return True
        options = [p >= 1] if p <= 0 or p >= 1 else [False, True]
        return bool(self._tape().next(options, lambda rng: rng.random() < p))

    def draw_integer(
        self, min_value: int | None = None, max_value: int | None = None, **_: Any
    ) -> int:
        low = min(max_value or 0, 0) - 100 if min_value is None else min_value
        high = max(low, 0) + 100 if max_value is None else max_value
        options = range(low, min(high + 1, low + sys.maxsize))
        return int(self._tape().next(options, lambda rng: rng.choice(options)))

    def draw_float(
        self, *, min_value: float = -math.inf, max_value: float = math.inf, **_: Any
    ) -> float:
        low = min_value if min_value > -1e30 else min(max_value, 0.0) - 100
        high = max_value if max_value < 1e30 else max(low, 0.0) + 100
        value = self._tape().next([float(low)], lambda rng: rng.uniform(low, high))
        return float(min(max(value, min_value), max_value))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 8) -> str:
        def text(rng: random.Random) -> str:
            size = rng.randint(min_size, min(max_size, min_size + 8)) if len(intervals) else 0
            return "".join(chr(intervals[rng.randrange(len(intervals))]) for _ in range(size))

        return str(self._tape().next([chr(intervals[0]) * min_size if min_size else ""], text))

    def draw_bytes(self, min_size: int = 0, max_size: int = 8) -> bytes:
        return bytes(self._tape().next([bytes(min_size)], lambda rng: rng.randbytes(min_size)))


AVAILABLE_PROVIDERS["trt_ut"] = _Provider


class _TapeDraw(Draw):
    """Takes the common draws straight from the tape, which saves a third of the time."""

    def _index(self, count: int) -> int:
        if not (_state.tape and 0 < count < sys.maxsize):
            return super()._index(count)
        return int(_state.tape.next(range(count), lambda rng: rng.randrange(count)))


class _Stop(BaseException):
    """Ends a Hypothesis run from inside. `error`, if any, is raised to its caller."""

    def __init__(self, error: Exception | None = None) -> None:
        self.error = error


def play(build: Callable[[Draw], T], tapes: Iterable[Tape]) -> list[tuple[Tape, T]]:
    """Build one value from each tape. Those that a filter or `assume` rejects are left out."""
    built: list[tuple[Tape, T]] = []
    _play(build, iter(tapes), built)
    return built


@st.composite
def _example(
    draw: st.DrawFn, build: Callable[[Draw], T], tapes: Iterator[Tape], built: list[tuple[Tape, T]]
) -> None:
    """It serves one tape after another, until a draw through Hypothesis takes from its buffer."""
    asked = []

    def ask(strategy: st.SearchStrategy[Any]) -> Any:
        asked.append(strategy)
        return draw(strategy)

    _state.tape = None
    # False marks the all-simplest example that Hypothesis makes without asking the provider.
    if not draw(st.booleans()):
        return
    try:
        while not asked:
            _state.tape = tape = next(tapes, None)
            if tape is None:
                raise _Stop
            random.seed(0)  # as Hypothesis does for an example, so that a tape decides alone
            np.random.seed(0)
            with contextlib.suppress(UnsatisfiedAssumption):
                built.append((tape, build(_TapeDraw(ask))))
    except Exception as error:
        raise _Stop(error) from None


_SETTINGS = settings(
    backend="trt_ut",
    max_examples=10**9,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    derandomize=True,
    verbosity=Verbosity.quiet,
    suppress_health_check=list(HealthCheck),
)


def _play(build: Callable[[Draw], T], tapes: Iterator[Tape], built: list[tuple[Tape, T]]) -> None:
    """A tape is asked for only once the value of the one before it is in `built`."""

    def test(data: st.DataObject) -> None:  # short, as Hypothesis parses its source each time
        data.draw(_example(build, tapes, built))

    try:
        with contextlib.suppress(Unsatisfiable):
            _SETTINGS(given(st.data())(test))()
    except _Stop as stop:
        if stop.error:
            raise stop.error from None


def shrink(
    build: Callable[[Draw], T], choices: Choices, fails: Callable[[T, Choices], bool]
) -> None:
    """Make one choice after another simpler while `fails` holds, which keeps the smallest it sees.

    Modules draw so that one choice leaves the others in place. Hypothesis's own shrinker cannot
    count on that, and builds several times as many values.
    """
    built: list[tuple[Tape, T]] = []

    def search() -> Iterator[Tape]:
        yield (best := Tape(choices))
        seen, position, idle = {tuple(best.played)}, 0, 0
        while idle < len(best.played):
            position, idle = position % len(best.played), idle + 1
            waiting = _simpler(best, position)
            while waiting:
                built.clear()
                yield (tape := Tape(waiting.pop(0)))
                if not built or (played := tuple(tape.played)) in seen:
                    continue
                seen.add(played)
                if tape.order < best.order and fails(built[0][1], played):
                    best, idle, waiting = tape, 0, []
                # A lower count leaves choices over, which most likely stood right behind it.
                elif (over := len(tape.prefix) - len(played)) > 0:
                    waiting.append(
                        (*tape.prefix[: position + 1], *tape.prefix[position + 1 + over :])
                    )
            position += 1

    _play(build, search(), built)


def _simpler(tape: Tape, position: int) -> list[Choices]:
    index, options = tape.order[1][position], tape.options[position]
    before, after = tape.played[:position], tape.played[position + 1 :]
    steps = {0, 1, 2, index // 2, index - 1} if index <= _FEW_OPTIONS else {0, 1, index // 2}
    lower = [(*before, options[step], *after) for step in sorted(steps) if 0 <= step < index]
    # In a list, True announces one more element.
    element = any(value is True for value in tape.played[position : position + 2])
    return [*lower, (*before, *after[1:])] if element else lower
