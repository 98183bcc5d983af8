"""Fits a trigger to the cases that ran: it covers all of a bug's failures, and no pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..core.features import ABSENT, CASE, MIX, Aspect, Feature, Features, Value
from ..core.trigger import PATTERNS, Conditions, Trigger, fits, meets

Test = tuple[Feature, Value]


def fit(trigger: Trigger, failed: Sequence[Features], passed: Sequence[Features]) -> None:
    """Set `requires` from the trigger's evidence, and `unless` from the passes that remain."""
    requires: Conditions = {}
    for feature in trigger.needs or ():
        passing = (trigger.passes_with or {}).get(feature, ())
        if not feature.open_ended and (values := _summary(feature, failed, passing)):
            requires[feature] = values
    left = [each for each in passed if meets(each, requires) and each not in failed]
    while test := _rules_out_most(failed, left):
        if test[0] in requires:
            break
        requires[test[0]] = [test[1]]
        left = [each for each in left if meets(each, requires)]
    trigger.requires, trigger.unless = requires, []
    while left:
        trigger.unless.append(exception := _exception(left, failed))
        left = [each for each in left if not meets(each, exception)]


def _summary(feature: Feature, failed: Sequence[Features], passing: Sequence[Value]) -> list[Value]:
    """A pattern that fits all the failing values and no passing one, or else the values.

    Several lists are no summary: the next failure would have yet another.
    """
    values = sorted({each.get(feature, ABSENT) for each in failed})
    for pattern in PATTERNS if feature.aspect is not Aspect.DYNAMIC else ():
        if all(fits(v, [pattern]) for v in values) and not any(fits(v, [pattern]) for v in passing):
            return [pattern]
    return [] if sum(value.is_list for value in values) > 1 else values


def _tests(features: Features, *, exact: bool) -> Iterator[Test]:
    """What is true of a case, the more general first. `exact` adds what few other cases share."""
    for feature, value in sorted(features.items(), key=lambda item: item[0].derived):
        if not feature.open_ended and feature.aspect is not Aspect.DYNAMIC:
            yield from ((feature, pattern) for pattern in PATTERNS if fits(value, [pattern]))
        if exact or not (feature.open_ended or value.is_list or feature == MIX):
            yield feature, value


def _share(test: Test, cases: Sequence[Features]) -> int:
    return sum(fits(each.get(test[0], ABSENT), test[1:]) for each in cases)


def _rules_out_most(failed: Sequence[Features], passed: Sequence[Features]) -> Test | None:
    """What every failure has and most of the passes lack, given enough passes to tell."""
    common = [
        test for test in _tests(failed[0], exact=False) if _share(test, failed) == len(failed)
    ]
    best = min(common, key=lambda test: _share(test, passed), default=None)
    return best if best and len(passed) >= 3 and 2 * _share(best, passed) < len(passed) else None


def _exception(passed: Sequence[Features], failed: Sequence[Features]) -> Conditions:
    """Conditions that the first pass meets and no failure does, with as many passes as may be."""
    own, exception = passed[0], Conditions()
    lacking = [(key, ABSENT) for key in {k: 0 for each in failed for k in each} if key not in own]
    while failed:
        tests = [
            test
            for test in (*lacking, *_tests(own, exact=True))
            if test[0] != CASE and test[0] not in exception and _share(test, failed) < len(failed)
        ]
        if not tests:  # only its values tell it from a failure
            return {CASE: [own[CASE]]}
        feature, value = min(
            tests, key=lambda t: ((_share(t, failed) + 0.5) / _share(t, passed), t[0].open_ended)
        )
        exception[feature] = [value]
        failed, passed = ([c for c in cases if meets(c, exception)] for cases in (failed, passed))
    return exception
