"""The cases that triggers are fitted to, as a table. A set of them is a mask, with a bit each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..core.case import Case
from ..core.features import ABSENT, Aspect, Feature, Features, Value, features_of
from ..core.relation import holding
from ..core.trigger import FALSE, PATTERNS, PRESENT, TRUE, fits
from .relations import relations_for

Example = Case | Features  # only a case can be asked for a relation

_FOR_RELATIONS = 20  # failures, whose attributes and inputs the relations are made of
_COUNTED = (Aspect.ITSELF, Aspect.ELEMENTS)  # whose next value may be any number


class Condition(NamedTuple):
    feature: Feature
    values: list[Value]
    mask: int  # the examples that meet it

    @property
    def plainness(self) -> float:
        """A reader prefers an attribute or a dtype to what follows from them."""
        indirect = self.feature.derived or self.feature.aspect is Aspect.RELATION
        return 0.9 if indirect or len(self.values) > 2 else 1.0


class Examples:
    """It grows as it is asked, so that the many fits of one op look at each case once."""

    def __init__(self) -> None:
        self._rows: list[Example] = []
        self._indices: dict[int, int] = {}  # by the id of a row
        self._columns: dict[Feature, dict[Value, int]] = defaultdict(lambda: defaultdict(int))
        self._asked: dict[Feature, int] = defaultdict(int)  # of each relation
        self._true: dict[Feature, int] = defaultdict(int)

    def mask(self, examples: Iterable[Example]) -> int:
        return sum({1 << self._index(each) for each in examples})

    def _index(self, example: Example) -> int:
        if id(example) not in self._indices:
            for feature, value in features(example).items():
                if not feature.open_ended and feature.aspect is not Aspect.RELATION:
                    self._columns[feature][value] |= 1 << len(self._rows)
            self._indices[id(example)] = len(self._rows)
            self._rows.append(example)
        return self._indices[id(example)]

    def rows(self, mask: int) -> list[Example]:
        return [row for index, row in enumerate(self._rows) if mask >> index & 1]

    def columns(self, among: int) -> Iterator[tuple[Feature, dict[Value, int]]]:
        """Each feature, with the examples that have each of its values."""
        for feature, column in self._columns.items():
            masks = {**column, ABSENT: column.get(ABSENT, 0) | ~sum(column.values())}
            yield feature, {value: mask & among for value, mask in masks.items() if mask & among}

    def of_features(self, among: int) -> Iterator[Condition]:
        """Each pattern, and each value but for a list, of which the next case has another."""
        for feature, column in self.columns(among):
            if feature.aspect is Aspect.ITSELF and ABSENT in column:
                yield Condition(feature, [PRESENT], among & ~column[ABSENT])
            for pattern in PATTERNS if feature.aspect is not Aspect.DYNAMIC else ():
                fitting = [mask for value, mask in column.items() if fits(value, [pattern])]
                if len(fitting) > 1 or (fitting and feature.aspect in _COUNTED):
                    yield Condition(feature, [pattern], sum(fitting))
            for value, mask in column.items():
                if not value.is_list or feature.derived or not value.numbers:
                    yield Condition(feature, [value], mask)

    def of_relations(self, among: int, failed: int) -> Iterator[Condition]:
        """Each relation that the failures suggest, and its opposite."""
        cases = {1 << i: row for i, row in enumerate(self._rows) if isinstance(row, Case)}
        if among & ~sum(cases):
            return
        failures = [case for bit, case in cases.items() if bit & failed][:_FOR_RELATIONS]
        relations = list(dict.fromkeys(r for case in failures for r in relations_for(case)))
        unasked = {r: left for r in relations if (left := among & ~self._asked[r])}
        for bit, case in cases.items():
            for relation in holding([r for r, left in unasked.items() if left & bit], case):
                self._true[relation] |= bit
        for relation in relations:
            self._asked[relation] |= among
            yield Condition(relation, [TRUE], among & self._true[relation])
            yield Condition(relation, [FALSE], among & ~self._true[relation])


def features(example: Example) -> Features:
    return features_of(example) if isinstance(example, Case) else example
