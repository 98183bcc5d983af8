"""Fits a trigger to the cases that ran: it covers all of a bug's failures, and no pass.

It states only what chance would not explain, so that it holds of other cases too. The passes that
this leaves inside it are counted, and then excepted one by one.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..core.case import Case
from ..core.features import ABSENT, CASE, Aspect, Feature, Features, Value, features_of
from ..core.trigger import FALSE, PATTERNS, PRESENT, TRUE, Conditions, Trigger, fits
from .relations import is_true, relations_for

Example = Case | Features  # only a case can be asked for a relation

_PRECISE = 0.97  # of the cases that a trigger covers, the share that must fail
_HOLDS = 0.95  # and that at which it can still be relied on
_CHANCE = 1e-4  # that one condition fits by luck. There are some hundreds to choose from.
_MAX_VALUES, _MAX_EXCEPTIONS, _MAX_CONDITIONS = 4, 3, 3
_FOR_RELATIONS = 200  # failures, and as many passes: a relation is slow to work out
_FEW = 20  # failures
_COUNTED = (Aspect.ITSELF, Aspect.ELEMENTS)  # whose next value may be any number


class _Test(NamedTuple):
    feature: Feature
    values: list[Value]
    mask: int  # has a bit for each example that meets it

    @property
    def plainness(self) -> float:
        """A reader prefers an attribute or a dtype to what follows from them."""
        indirect = self.feature.derived or self.feature.aspect is Aspect.RELATION
        return 0.9 if indirect or len(self.values) > 2 else 1.0


class Fitted(NamedTuple):
    trigger: Trigger
    exceptions: int  # other than single cases
    tested: bool  # it has conditions, and enough cases to go by
    holds: bool  # few passes meet it
    order: tuple[float, ...]  # the truer and plainer first


def fit(
    trigger: Trigger, failed: Sequence[Example], passed: Sequence[Example], drawn: int = 0
) -> Fitted:
    """Set its conditions and its statement, given the features that it `needs`.

    `drawn` counts the failures that are not just neighbours of another.
    """
    sample, rest = list(failed[:_FOR_RELATIONS]), failed[_FOR_RELATIONS:]
    while True:
        table = _Table(sample, passed, drawn, trigger.needs or ())
        requires, unless = trigger.requires, trigger.unless = table.conditions()
        if not (missed := [each for each in rest if not trigger(each)][:_FEW]):
            break
        sample, rest = sample + missed, [e for e in rest if all(e is not m for m in missed)]
    digests = {_features(each).get(CASE) for each in passed if trigger(each)}
    inside = sorted(filter(None, digests - {_features(each).get(CASE) for each in failed}))
    trigger.statement = _statement(trigger.condition, len(failed), len(inside))
    trigger.unless = unless + [{CASE: inside}] * bool(inside)
    tested = drawn >= _FEW and bool(requires or unless or not passed)
    holds = tested and len(failed) >= _HOLDS * (len(failed) + len(inside))
    return Fitted(trigger, len(unless), tested, holds, (not holds, len(unless), -len(failed)))


def shared_attributes(failed: Sequence[Case]) -> Conditions:
    """The attributes and inputs that are the same in all of them."""
    first, *others = map(features_of, failed)
    own = (item for item in first.items() if item[0].aspect is Aspect.ITSELF)
    return {key: [value] for key, value in own if all(each.get(key) == value for each in others)}


def _statement(condition: str, failed: int, inside: int) -> str:
    counts = f"{failed} failed so, and {inside or 'none'} passed"
    if condition:
        return f"{condition}; of such cases, {counts}"
    return f"no condition is known; {counts}"


def _features(example: Example) -> Features:
    return features_of(example) if isinstance(example, Case) else example


class _Table:
    """The examples, with sets of them as masks of bits."""

    def __init__(
        self,
        failed: Sequence[Example],
        passed: Sequence[Example],
        drawn: int,
        needs: Collection[Feature],
    ) -> None:
        self._examples, self._needs = [*failed, *passed], needs
        self._drawn = min(drawn, len(failed))
        self._failed = (1 << len(failed)) - 1
        self._all = (1 << len(self._examples)) - 1
        self._left = self._all ^ self._failed  # the passes that are still covered
        self._columns: dict[Feature, dict[Value, int]] = defaultdict(lambda: defaultdict(int))
        for index, example in enumerate(self._examples):
            for feature, value in _features(example).items():
                if not feature.open_ended and feature.aspect is not Aspect.RELATION:
                    self._columns[feature][value] |= 1 << index
        for column in self._columns.values():
            column[ABSENT] |= self._all - sum(column.values())

    def is_precise(self) -> bool:
        failed = self._failed.bit_count()
        return failed >= _PRECISE * (failed + self._left.bit_count())

    def conditions(self) -> tuple[Conditions, list[Conditions]]:
        required = self._require()
        if not self.is_precise() and self._drawn > 2 and self._add_relations():
            required = self._require()
        unless: list[Conditions] = []
        while len(unless) < _MAX_EXCEPTIONS and not self.is_precise():
            if not (exception := self._exception()):
                break
            unless.append({test.feature: test.values for test in exception})
            self._left &= ~_meeting(exception)
        return {test.feature: test.values for test in required}, unless

    def _require(self) -> list[_Test]:
        """Of what every failure has, that which the most passes lack, and so on."""
        self._left, required = self._all ^ self._failed, list[_Test]()
        shared = [test for test in self._tests() if test.mask & self._failed == self._failed]
        shared += self._sets_of_values()
        while not self.is_precise():
            usable = (t for t in shared if all(t.feature != r.feature for r in required))
            if not (best := max(filter(self._is_sound, usable), key=self._worth, default=None)):
                break
            required.append(best)
            self._left &= best.mask
        for test in list(required):  # a later one may have made an earlier one needless
            others = [each for each in required if each is not test]
            if not self._all & _meeting(others) & ~test.mask:
                required = others
        # A reduced case keeps only the sharing that it cannot do without.
        wired = (t for t in shared if t.feature in self._needs and t.feature.of_wiring)
        return [*required, *wired]

    def _worth(self, test: _Test) -> float:
        return (self._left & ~test.mask).bit_count() * test.plainness

    def _is_sound(self, test: _Test) -> bool:
        """A feature is needed if changing it alone made a failing case pass."""
        lacking = self._left & ~test.mask
        needed = test.feature in self._needs
        return bool(lacking) and (needed or self._chance(lacking) < _CHANCE / len(test.values) ** 2)

    def _chance(self, passes: int) -> float:
        """That so many covered cases, picked at random, have no failure among them."""
        left, count = self._left.bit_count(), passes.bit_count()
        return math.comb(left, count) / math.comb(left + self._drawn, count)

    def _exception(self) -> list[_Test]:
        """A few conditions that many of the covered passes meet, and no failure does."""
        tests = [test for test in self._tests() if test.mask & self._left]
        starts = sorted(tests, key=lambda test: -self._gain(test, self._left | self._failed))
        found = []
        for chosen in ([start] for start in starts[:_MAX_CONDITIONS]):
            while (inside := _meeting(chosen)) & self._failed and len(chosen) < _MAX_CONDITIONS:
                usable = [t for t in tests if all(t.feature != each.feature for each in chosen)]
                chosen += sorted(usable, key=lambda t: -self._gain(t, inside))[:1] or chosen
            sound = self._chance(inside & self._left) < _CHANCE / 30 ** (len(chosen) - 1)
            found += [chosen] * (sound and not inside & self._failed)
        return max(found, key=lambda each: (_meeting(each) & self._left).bit_count(), default=[])

    def _gain(self, test: _Test, inside: int) -> float:
        """How much nearer it takes these examples to being many, and all passes."""

        def purity(mask: int) -> float:
            passes, failures = (mask & self._left).bit_count(), (mask & self._failed).bit_count()
            return math.log((passes + 0.01) / (passes + failures + 0.02))

        kept = inside & test.mask
        return (kept & self._left).bit_count() * (purity(kept) - purity(inside)) * test.plainness

    def _tests(self) -> Iterator[_Test]:
        """Each pattern, and each value but for a list, of which the next case has another."""
        for feature, column in self._columns.items():
            if feature.aspect is Aspect.ITSELF and column[ABSENT]:
                yield _Test(feature, [PRESENT], self._all & ~column[ABSENT])
            for pattern in PATTERNS if feature.aspect is not Aspect.DYNAMIC else ():
                fitting = [mask for value, mask in column.items() if fits(value, [pattern])]
                if len(fitting) > 1 or (fitting and feature.aspect in _COUNTED):
                    yield _Test(feature, [pattern], sum(fitting))
            for value, mask in column.items():
                if not value.is_list or feature.derived or not value.numbers:
                    yield _Test(feature, [value], mask)

    def _sets_of_values(self) -> Iterator[_Test]:
        for feature, column in self._columns.items():
            values = sorted(value for value, mask in column.items() if mask & self._failed)
            few = len(values) <= _MAX_VALUES or feature.aspect is Aspect.DTYPE
            if few and (feature.derived or sum(v.is_list or "," in v for v in values) < 2):
                yield _Test(feature, values, sum(column[value] for value in values))

    def _add_relations(self) -> bool:
        """The table keeps only some of the covered passes, and half as many others."""
        cases = [each for each in self._examples if isinstance(each, Case)]
        if len(cases) < len(self._examples):
            return False
        outside = self._all & ~self._failed & ~self._left
        kept = [*_bits(self._left)[:_FOR_RELATIONS], *_bits(outside)[: _FOR_RELATIONS // 2]]
        kept += _bits(self._failed)
        self._all = sum(1 << index for index in kept)
        failed = cases[: self._failed.bit_length()]
        for relation in dict.fromkeys(r for case in failed[:_FEW] for r in relations_for(case)):
            mask = sum(1 << index for index in kept if is_true(relation, cases[index]))
            self._columns[relation] = {TRUE: mask, FALSE: self._all ^ mask}
        return True


def _meeting(tests: Sequence[_Test]) -> int:
    mask = -1
    for test in tests:
        mask &= test.mask
    return mask


def _bits(mask: int) -> list[int]:
    return [index for index in range(mask.bit_length()) if mask >> index & 1]
