"""Runs Hypothesis strategies on choices of our own, through its interface for other backends.

Hypothesis's own random source mixes in literals from whichever modules are imported. This one is
uniform and depends on a seed alone, and a recorded sequence of choices can be played again,
changed, or handed to Hypothesis's shrinker.
"""

from __future__ import annotations

import contextlib
import math
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable, UnsatisfiedAssumption
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from ..authoring.strategies import Draw

T = TypeVar("T")
Choices = tuple[Any, ...]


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


class _State:
    tape: Tape | None = None


_state = _State()


class _Provider(PrimitiveProvider):
    lifetime = "test_case"

    def _tape(self) -> Tape:
        assert _state.tape
        return _state.tape

    def draw_boolean(self, p: float = 0.5) -> bool:
        if _state.tape is None:  # see `_run`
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

        return str(self._tape().next([text(random.Random(0))], text))

    def draw_bytes(self, min_size: int = 0, max_size: int = 8) -> bytes:
        return bytes(self._tape().next([bytes(min_size)], lambda rng: rng.randbytes(min_size)))


AVAILABLE_PROVIDERS["trt_ut"] = _Provider


class Stop(BaseException):
    """Ends a Hypothesis run from inside. `error`, if any, is raised to its caller."""

    def __init__(self, error: Exception | None = None) -> None:
        self.error = error


class _StillFailsError(Exception):
    pass


def _run(body: Callable[[st.DataObject], None], phases: list[Phase]) -> None:
    @settings(
        backend="trt_ut",
        max_examples=10**9,
        phases=phases,
        database=None,
        deadline=None,
        derandomize=True,
        report_multiple_bugs=False,
        print_blob=False,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def test(data: st.DataObject) -> None:
        _state.tape = None
        # False marks the all-simplest example that Hypothesis makes without asking the provider.
        if data.draw(st.booleans()):
            try:
                body(data)
            except (UnsatisfiedAssumption, _StillFailsError):
                raise
            except Exception as error:
                raise Stop(error) from None

    try:
        with contextlib.suppress(_StillFailsError, Flaky, Unsatisfiable):
            test()
    except Stop as stop:
        if stop.error:
            raise stop.error from None


def _strategy(build: Callable[[Draw], T]) -> st.SearchStrategy[T]:
    @st.composite
    def built(draw: st.DrawFn) -> T:
        return build(Draw(draw))

    return built()


def play(build: Callable[[Draw], T], tapes: Iterable[Tape]) -> list[tuple[Tape, T]]:
    """Build one value from each tape. Those that a filter or `assume` rejects are left out."""
    remaining, built, strategy = iter(tapes), [], _strategy(build)

    def body(data: st.DataObject) -> None:
        _state.tape = tape = next(remaining, None)
        if tape is None:
            raise Stop
        built.append((tape, data.draw(strategy)))

    _run(body, [Phase.generate])
    return built


def shrink(
    build: Callable[[Draw], T], choices: Choices, fails: Callable[[T, Choices], bool]
) -> None:
    """Let Hypothesis shrink the value that `choices` build. `fails` keeps the smallest it sees."""
    strategy, started = _strategy(build), False

    def body(data: st.DataObject) -> None:
        nonlocal started
        _state.tape = Tape(choices)
        value = data.draw(strategy)
        nodes = data.conjecture_data.nodes[1:]
        first, started = not started, True
        if fails(value, tuple(node.value for node in nodes if not node.was_forced)):
            raise _StillFailsError
        if first:
            raise Stop

    _run(body, [Phase.generate, Phase.shrink])
