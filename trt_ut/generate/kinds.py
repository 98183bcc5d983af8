"""The kinds of case that have ranks reserved for them, so that every scan has some.

Each is an ordinary case of the pool, drawn again with other first choices: its extent, and its
twist. Shrinking takes those back like any others, and so learns whether a failure needs them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from hypothesis import assume

from ..authoring.strategies import Draw
from ..authoring.values import MIXES, Constant, Indices
from ..core.case import USAGES, Case, Operand
from ..core.dims import Dim, Size, resolve, symbols
from ..core.features import operands_of
from ..core.program import ProgramConfig
from .assemble import Settings, free_symbols

# Shrinking halves a choice this far down its list, and a failure's neighbours take one of the
# first 16 options. So both lead to the ordinary case, and never to another kind.
_FAR = 65
_EXTENTS = (*["small"] * _FAR, "empty", "large")
_TWISTS = (*["plain"] * _FAR, "huge", "non-finite", "infinite", *USAGES)


class Kind(NamedTuple):
    extent: str = "small"
    twist: str = "plain"  # a mix of values, or a usage

    @property
    def choices(self) -> list[int]:
        """What a tape starts with for `draw_kind` to give this."""
        return [_EXTENTS.index(self.extent), _TWISTS.index(self.twist)]


class Reserved(NamedTuple):
    """A rank, which goes to one of the ordinary cases with the highest score."""

    rank: int
    kind: Kind
    score: Callable[[Case], Any]
    #: Whether cases that must convert come first. A score may favour just those that are declined.
    converts: bool = False

    def preferring(self, must_convert: Callable[[Case], bool]) -> Reserved:
        return self._replace(
            score=lambda case: (self.converts and must_convert(case), self.score(case))
        )


def _operands(case: Case) -> list[Operand]:
    return [each for group in operands_of(case, case.subject).values() for each in group]


def _in(precision: str) -> Callable[[Case], bool]:
    return lambda case: case.precision == precision


def _has_floats_in(precision: str) -> Callable[[Case], tuple[bool, ...]]:
    def score(case: Case) -> tuple[bool, ...]:
        floats = [each for each in _operands(case) if each.dtype in ("float32", "float16")]
        return bool(floats), case.precision == precision, _is_roomy(case)

    return score


def _is_roomy(case: Case) -> bool:
    """A size of 1 hides most faults of the arithmetic."""
    return all(min(each.span.opt, default=0) > 1 for each in _operands(case)[:1])


def _is_dynamic_and_roomy(case: Case) -> tuple[bool, bool]:
    return case.dynamic, _is_roomy(case)


def _has(*wanted: Callable[[Operand], object], fed: bool = True) -> Callable[[Case], list[bool]]:
    """A score for what is near an engine's edge. Some cards cannot cast 64 bits there."""

    def score(case: Case) -> list[bool]:
        near = [each for each in _operands(case) if not (each.weight or (fed and each.computed))]
        narrow = not any(array.itemsize == 8 for array in case.feeds[0].values())
        return [case.dynamic, narrow, *(any(map(each, near)) for each in wanted)]

    return score


def _scalar(operand: Operand) -> bool:
    return not operand.rank


def _integer(operand: Operand) -> bool:
    return operand.dtype == "int32"


def _computed(operand: Operand) -> bool:
    return operand.computed


def _shape_tensor(operand: Operand) -> bool:
    return bool(operand.span.min_value)


_LEAVING = _has(_scalar, _integer, _computed, fed=False)
#: A time budget's first round ends at rank 2, and each later one gets a large case.
RESERVED = (
    Reserved(3, Kind("large"), _in("fp32")),
    Reserved(4, Kind(twist="huge"), _has_floats_in("fp16"), converts=True),
    Reserved(5, Kind(twist="split-before"), _has(_scalar, _integer)),
    Reserved(7, Kind(twist="non-finite"), _has_floats_in("fp32")),
    Reserved(7, Kind(twist="infinite"), _has_floats_in("fp32")),
    Reserved(8, Kind(twist="calibrated"), lambda case: (not case.dynamic, _is_roomy(case))),
    Reserved(9, Kind("large"), _in("fp16")),
    Reserved(10, Kind(twist="split-after"), _LEAVING, converts=True),
    Reserved(11, Kind(twist="clones"), _is_dynamic_and_roomy, converts=True),
    Reserved(13, Kind("large", "huge"), _has_floats_in("fp16"), converts=True),
    Reserved(15, Kind("large"), _in("fp32")),
    Reserved(17, Kind(twist="split-before"), _has(_shape_tensor, _integer, lambda x: x.rank)),
    Reserved(18, Kind(twist="calibrated"), _is_dynamic_and_roomy),
    Reserved(20, Kind("empty"), _in("fp32")),
)
#: For the forms that a module must draw, in turn.
FORM_RANKS = (6, 12, 16, 19, 21, 22, 23, 24)


def draw_kind(draw: Draw) -> Kind:
    return Kind(draw.choice(*_EXTENTS), draw.choice(*_TWISTS))


def of_kind(settings: Settings, kind: Kind) -> Settings:
    """The settings that make a case one of this kind. It rejects those that cannot."""
    extent, twist = kind
    if twist == "calibrated":  # one range cannot serve values of every size
        mix = "signed" if settings.mix == "hostile" else settings.mix
        settings = replace(settings, precision="int8", mix=mix)
    else:
        assume(kind == Kind() or settings.precision != "int8")  # it builds too slowly
    assume(twist == "plain" or not settings.device)  # some backends would skip it
    if twist in USAGES:
        assume(not (settings.static and twist.startswith("split")))
        settings = replace(settings, usage=twist)
    return replace(settings, large=extent == "large", mix=twist if twist in MIXES else settings.mix)


def emptiable(program: ProgramConfig, kept: Iterable[Size]) -> list[Dim]:
    """The free symbols that make each size they are in 0, and that no values depend on."""
    tensors = program.tensors.values()
    needed = set(symbols(list(kept)))
    for tensor in tensors:
        if isinstance(tensor.values, Constant):
            needed.update(symbols(tensor.values.values))
        elif isinstance(tensor.values, Indices):
            needed.update(symbols(tensor.values.limits(resolve(tensor.shape, {}))))
    sizes = [size for tensor in tensors for size in tensor.shape]
    return [
        dim
        for dim in free_symbols(program)
        if dim not in needed
        and all(resolve(size, {dim: 0}) == 0 for size in sizes if dim in symbols(size))
    ]
