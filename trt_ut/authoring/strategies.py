"""What an op module draws with. The first value of every choice is the one that shrinking seeks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from hypothesis import strategies as st

from ..core.dims import Dim, Size
from ..core.program import Recipe, TensorConfig

T = TypeVar("T")

Ranks = int | tuple[int, int]
_MAKER = "trt_ut_maker"  # the attribute in which a strategy of this file keeps its function


@cache
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


class Draw:
    """Draws from any Hypothesis strategy when called, and has shortcuts for the common draws."""

    def __init__(self, draw: Callable[[Any], Any]) -> None:
        self._draw = draw
        #: Whether this is one of the large cases of a module that has `large_cases`.
        self.large = False
        #: "huge", "non-finite" or "infinite" in a module's cases of those kinds, else "plain".
        self.values = "plain"
        self.kept_filled: list[Size] = []

    def __call__(self, strategy: st.SearchStrategy[T]) -> T:
        make = getattr(strategy, _MAKER, None)
        value: T = make(self) if make else self._draw(strategy)
        return value

    def _index(self, count: int) -> int:
        return self(_below(count))

    def choice(self, *values: T) -> T:
        """One of the values. Put the plainest first; repeat one to make it likelier."""
        return values[self._index(len(values))]

    def integer(self, low: int, high: int) -> int:
        """An integer from `low` to `high`, both included."""
        return low + self._index(high - low + 1)

    def flag(self, one_in: int = 2) -> bool:
        """True one time in `one_in`."""
        return self._index(one_in) == one_in - 1

    def axis(self, rank: int) -> int:
        """An axis of a tensor, counted from either end. A scalar has axes 0 and -1."""
        count = max(rank, 1)
        return int(self.choice(*range(count), *range(-1, -count - 1, -1)))

    def axes(self, rank: int, least: int = 1, *, negative: bool = True) -> list[int]:
        """At least `least` different axes, in any order, counted from either end."""
        left = list(range(rank))
        count = self.integer(min(least, rank), rank)
        chosen = [left.pop(self.integer(0, len(left) - 1)) for _ in range(count)]
        return [axis - rank * (negative and self.flag(3)) for axis in chosen]

    def operand(self, tensor: TensorConfig, one_in: int = 3) -> TensorConfig:
        """The tensor as an input or, one time in `one_in`, as a weight."""
        return replace(tensor, weight=self.flag(one_in))

    def enlarge(self, sizes: Sequence[Size], *options: Sequence[int]) -> list[Any]:
        """The sizes or, in a large case, those of one of the options in their places.

        An integer stays one. A dim keeps its min, which also bounds the size, and ends one above.
        """
        option = self.choice(*options)  # in any case, so that the later draws stay in place
        if not self.large:
            return list(sizes)
        return [
            Dim(old.min, opt := max(old.min, new), opt + 1) if isinstance(old, Dim) else new
            for old, new in zip(sizes, option, strict=True)
        ]

    def never_empty(self, *sizes: Size) -> None:
        """Keep these sizes above 0 in the empty cases of a module that has `empty_cases`."""
        self.kept_filled += sizes


@st.composite
def _made(draw: st.DrawFn, make: Callable[[Draw], T]) -> T:
    return make(Draw(draw))


def _strategy(make: Callable[[Draw], T]) -> st.SearchStrategy[T]:
    """One that a `Draw` runs by itself, as Hypothesis would take as long again."""
    setattr(strategy := _made(make), _MAKER, make)
    return strategy


def _one_of(*values: T) -> st.SearchStrategy[T]:
    return _strategy(lambda draw: draw.choice(*values))


# Repeats are weights. The base class turns float32 into float16 for half inputs and outputs.
FLOAT = _one_of(*["float32"] * 9, "float64")
INTEGER = _one_of(*["int32"] * 3, "int64")
INDEX_DTYPES = INTEGER
NUMERIC = _one_of(*["float32"] * 8, *["int32"] * 4, "int64", "float64")
ANY_DTYPE = _one_of(*["float32"] * 8, *["int32"] * 3, "bool", "bool", "int64", "float64")


def _dim(draw: Draw, low: int, high: int, spare: int = 3) -> Dim:
    opt = draw.integer(low, high)
    return Dim(low, opt, opt + spare)


def dims(low: int = 1, high: int = 5) -> st.SearchStrategy[Dim]:
    """A dim of size `low` to `high`. Where it varies, it does so from `low` to a little more."""
    return _strategy(lambda draw: _dim(draw, low, high))


def _shape(draw: Draw, rank: Ranks, low: int) -> tuple[Dim, ...]:
    least, most = (rank, rank) if isinstance(rank, int) else rank
    # A scalar is a special case, not the simplest one.
    count = draw.choice(*sorted(range(least, most + 1), key=lambda r: r or most + 1))
    sizes = (0, 1, 2, 3, 4, 0, 8, 16)[: 8 if count <= 2 else 6 if count == 3 else 4]
    # Drawing `most` dims whatever the rank keeps later draws in place while the rank shrinks.
    drawn = [low + draw.choice(*sizes) for _ in range(most)]
    return tuple(Dim(low, opt, opt + (3 if count <= 3 else 2)) for opt in drawn[:count])


def shapes(rank: Ranks = (0, 5), low: int = 1) -> st.SearchStrategy[tuple[Dim, ...]]:
    """A shape of new dims, each at least `low`."""
    return _strategy(lambda draw: _shape(draw, rank, low))


def tensors(
    rank: Ranks = (0, 5),
    dtypes: st.SearchStrategy[str] | Sequence[str] = FLOAT,
    values: Recipe | None = None,
) -> st.SearchStrategy[TensorConfig]:
    """An input with new dims. `dtypes` is a strategy, a tuple of names or one name."""

    def make(draw: Draw) -> TensorConfig:
        if isinstance(dtypes, st.SearchStrategy):
            dtype = draw(dtypes)
        else:
            dtype = dtypes if isinstance(dtypes, str) else draw.choice(*dtypes)
        return TensorConfig(_shape(draw, rank, 1), dtype, values)

    return _strategy(make)
