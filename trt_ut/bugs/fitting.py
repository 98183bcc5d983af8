"""Fits a trigger to the cases that ran: it covers all of a bug's failures, and few other cases.

It states only what chance would not explain, so that it holds of other cases too. What this leaves
inside it is counted, and the passes among that are then excepted one by one.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..core.case import Case
from ..core.features import CASE, Aspect, Feature, features_of
from ..core.trigger import Conditions, Trigger
from .examples import Condition, Example, Examples, features

_PRECISE = 0.97  # of the cases that a trigger covers, the share that must fail as it says
_HOLDS = 0.95  # and that at which it can still be relied on
_CHANCE = 1e-4  # that one condition fits by luck. There are some hundreds to choose from.
_VALUE_CHANCE = 0.02  # that no failure has one value of a feature, by luck
_MAX_VALUES, _MAX_EXCEPTIONS, _MAX_CONDITIONS = 4, 4, 3
_MIN_EXCEPTED = 8  # cases. Beside fewer, a failure that meets the exception is still too likely.
_BEAM = 6  # unfinished exceptions that get a further condition
_FEW = 20  # failures


class Fitted(NamedTuple):
    trigger: Trigger
    failed: int
    passed: int  # of the cases that meet its conditions
    exceptions: int  # that it takes to leave the passes out
    tested: bool  # it has conditions, and enough cases to go by

    @property
    def holds(self) -> bool:
        """Whether a case that it covers can be trusted to fail."""
        return self.tested and self.failed >= _HOLDS * (self.failed + self.passed)

    @property
    def order(self) -> tuple[int, ...]:
        """The truer and plainer first."""
        return not self.holds, self.exceptions, -self.failed


def fit(
    trigger: Trigger,
    failed: Sequence[Example],
    passed: Sequence[Example],
    drawn: int = 0,
    failed_otherwise: Sequence[Example] = (),
    examples: Examples | None = None,
) -> Fitted:
    """Set its conditions and its statement, given the features that it `needs`.

    `drawn` counts the failures that are not just neighbours of another. The passes tell what the
    bug needs, and the other failures then tell where it shows in another way or is hidden.
    """
    examples = examples or Examples()
    own, passes, others = map(examples.mask, (failed, passed, failed_otherwise))
    among, drawn = own | passes | others, min(drawn, len(failed))
    conditions = [*examples.of_features(among), *_sets_of_values(examples, among, own, drawn)]
    search = _Search(conditions, own, passes, others, drawn, trigger.needs or ())
    if not search.is_precise(passes | others) and drawn > 2:
        conditions += examples.of_relations(among, own)
        search = _Search(conditions, own, passes, others, drawn, trigger.needs or ())
    trigger.requires, trigger.unless = _stated(search.required), [*map(_stated, search.exceptions)]
    tested = drawn >= _FEW and bool(trigger.condition or not passed)
    digests = {features(each).get(CASE) for each in examples.rows(passes & search.covered)}
    failing = {features(each).get(CASE) for each in failed}
    inside = sorted(filter(None, digests - failing))
    trigger.cases = [] if trigger.condition else sorted(filter(None, failing))
    otherwise = (others & search.covered & ~own).bit_count()
    trigger.statement = _statement(trigger.condition, len(failed), otherwise, len(inside))
    trigger.unless += [{CASE: inside}] * bool(inside)
    return Fitted(trigger, len(failed), len(inside), search.exceptions_for_passes, tested)


def shared_attributes(failed: Sequence[Case]) -> Conditions:
    """The attributes and inputs that are the same in all of them."""
    first, *others = map(features_of, failed)
    own = (item for item in first.items() if item[0].aspect is Aspect.ITSELF)
    return {key: [value] for key, value in own if all(each.get(key) == value for each in others)}


def _statement(condition: str, failed: int, otherwise: int, passed: int) -> str:
    in_another_way = f"{otherwise} failed in another way, " if otherwise else ""
    counts = f"{failed} failed so, {in_another_way}and {passed or 'none'} passed"
    if condition:
        return f"{condition}; of such cases, {counts}"
    return f"no condition is known; {counts}"


def _sets_of_values(examples: Examples, among: int, failed: int, drawn: int) -> Iterator[Condition]:
    """For each feature with few values, those that a failure may have.

    Given many failures, that includes a value which so few cases have that it may just not have
    come up in them.
    """
    for feature, column in examples.columns(among):
        values = [value for value, mask in column.items() if mask & failed]
        few = len(values) <= _MAX_VALUES or feature.aspect is Aspect.DTYPE
        if not few or (not feature.derived and sum(v.is_list or "," in v for v in values) > 1):
            continue
        if drawn >= _FEW and len(values) > 1:
            rest = {value: mask for value, mask in column.items() if value not in values}
            values += [v for v in rest if _chance(rest[v], among & ~failed, drawn) > _VALUE_CHANCE]
        yield Condition(feature, sorted(values), sum(column[value] for value in values))


def _chance(some: int, wrong: int, drawn: int) -> float:
    """That as many cases, picked at random from these and the failures, are all wrong ones."""
    total, count = wrong.bit_count(), some.bit_count()
    return math.comb(total, count) / math.comb(total + drawn, count)


class _Search:
    """Chooses the conditions. A case is *wrong* if it is covered, and is not one of `failed`."""

    def __init__(
        self,
        conditions: Sequence[Condition],
        failed: int,
        passes: int,
        others: int,
        drawn: int,
        needs: Collection[Feature],
    ) -> None:
        self._conditions, self._failed, self._drawn, self._needs = conditions, failed, drawn, needs
        self._shared = [each for each in conditions if each.mask & failed == failed]
        self.required: list[Condition] = []
        self.exceptions: list[list[Condition]] = []
        self._leave_out(passes)
        self.exceptions_for_passes = len(self.exceptions)
        self._leave_out(passes | others)
        self._drop_needless(passes | others)
        # A reduced case keeps only the sharing that it cannot do without.
        self.required += [c for c in self._shared if c.feature in needs and c.feature.of_wiring]

    @property
    def covered(self) -> int:
        mask = _meeting(self.required)
        for exception in self.exceptions:
            mask &= ~_meeting(exception)
        return mask

    def is_precise(self, unwanted: int) -> bool:
        failed = self._failed.bit_count()
        return failed >= _PRECISE * (failed + (unwanted & self.covered).bit_count())

    def _leave_out(self, unwanted: int) -> None:
        while not self.is_precise(unwanted):
            wrong = unwanted & self.covered
            if required := self._requirement(wrong):
                self.required.append(required)
            elif len(self.exceptions) < _MAX_EXCEPTIONS and (exception := self._exception(wrong)):
                self.exceptions.append(exception)
            else:
                break

    def _drop_needless(self, unwanted: int) -> None:
        """A later requirement may leave out all that an earlier one does."""
        for condition in list(self.required):
            others = [each for each in self.required if each is not condition]
            if not unwanted & _meeting(others) & ~condition.mask:
                self.required = others

    def _requirement(self, wrong: int) -> Condition | None:
        """Of what every failure has, that which the most wrong cases lack."""

        def is_sound(condition: Condition) -> bool:
            """A feature is needed if changing it alone made a failing case pass."""
            if not (lacking := wrong & ~condition.mask):
                return False
            by_luck = _chance(lacking, wrong, self._drawn) * len(condition.values) ** 2
            return condition.feature in self._needs or by_luck < _CHANCE

        usable = filter(is_sound, _beside(self.required, self._shared))
        return max(usable, key=lambda c: (wrong & ~c.mask).bit_count() * c.plainness, default=None)

    def _exception(self, wrong: int) -> list[Condition]:
        """A few conditions that many wrong cases meet, and no failure does."""
        useful = [each for each in self._conditions if each.mask & wrong]
        found: list[list[Condition]] = []
        unfinished: list[list[Condition]] = [[]]
        for length in range(_MAX_CONDITIONS):
            longer = [[*start, each] for start in unfinished for each in _beside(start, useful)]
            finished = [each for each in longer if not _meeting(each) & self._failed]
            if best := max(finished, key=lambda each: self._gain(each, wrong), default=None):
                excepted = _meeting(best) & wrong
                by_luck = _chance(excepted, wrong, self._drawn) * 30**length
                if by_luck < _CHANCE and excepted.bit_count() >= _MIN_EXCEPTED:
                    found.append(best)
            # Of those that leave the same cases, one is enough.
            rest = {_meeting(each) & (wrong | self._failed): each for each in reversed(longer)}
            with_failures = [each for mask, each in rest.items() if mask & self._failed]
            unfinished = heapq.nlargest(_BEAM, with_failures, lambda each: self._gain(each, wrong))
        return max(found, key=lambda each: self._gain(each, wrong), default=[])

    def _gain(self, exception: Sequence[Condition], wrong: int) -> float:
        """It grows with the wrong cases that meet it, and with how few failures do."""

        def purity(mask: int) -> float:
            good, bad = (mask & wrong).bit_count(), (mask & self._failed).bit_count()
            return math.log((good + 0.01) / (good + bad + 0.02))

        meeting = _meeting(exception)
        plainness = math.prod(0.9 * each.plainness for each in exception)
        return (meeting & wrong).bit_count() * (purity(meeting) - purity(-1)) * plainness


def _beside(chosen: Sequence[Condition], conditions: Sequence[Condition]) -> list[Condition]:
    """A set of conditions names each feature once."""
    taken = {each.feature for each in chosen}
    return [each for each in conditions if each.feature not in taken]


def _meeting(conditions: Sequence[Condition]) -> int:
    mask = -1
    for condition in conditions:
        mask &= condition.mask
    return mask


def _stated(conditions: Sequence[Condition]) -> Conditions:
    return {each.feature: each.values for each in conditions}
