"""Ranks candidates so that the first few cover the most features, and then pairs of features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from ..core.case import Case
from ..core.program import Array
from .coverage import coverage_features

# What is left of a feature's worth once a case has covered it. One case is seldom enough: another
# bug, a refusal or a size of 1 may hide the feature's effect.
_LEFT = 0.25
_PAIRS_WEIGHT = 6.0  # of all of a case's pairs together, relative to all of its single features
# An fp16 or int8 engine takes several times as long to build, so it must cover more to be chosen.
_THRIFT = {"fp32": 1.0, "fp16": 0.8, "int8": 0.45}
# Modules draw rarely what converters tend to refuse. Such a form must be tried, but it hides the
# case's other features: from this share of the pool down, they count less, to this part at least.
_RARE, _SHOWN_BESIDE_RARE = 0.07, 0.6


def rank(cases: Sequence[Case]) -> list[int]:
    """The indices of the cases, best first. The order does not depend on how many are used."""
    return orders(cases)[0]


def orders(cases: Sequence[Case]) -> tuple[list[int], list[int]]:
    """`rank`, and the order of plainness: first those with no rare form, likely to be judged."""
    with threadpool_limits(1):  # between the small products, BLAS would spin on every core
        return _orders(cases) if cases else ([], [])


def _orders(cases: Sequence[Case]) -> tuple[list[int], list[int]]:
    has, worth, shown = _matrix(cases)
    keys = max(float(has.sum(1).mean()), 2.0)
    # A pair that few cases have is most often a coincidence of two rare forms.
    pair_worth = np.triu(np.outer(worth, worth), 1) * np.sqrt(has.T @ has / len(cases))
    # A case has one near miss, so pairs would only repeat some before others are tried.
    pair_worth *= 0 if cases[0].pattern else _PAIRS_WEIGHT * 2 / (keys - 1)
    chance = _chances(cases, has, shown)
    appeal = chance * [_THRIFT[case.precision] for case in cases]
    tests = has / shown  # a form does not hide itself
    left = np.ones(len(cases), bool)
    pair_gain = ((tests @ pair_worth) * tests).sum(1)
    order = []
    for _ in cases:
        gain = np.where(left, (tests @ worth + pair_gain) * appeal, -1)
        best = int(np.argmax(gain.round(9)))  # rounded, so that ties fall alike on any CPU
        order.append(best)
        left[best] = False
        own = np.flatnonzero(has[best])
        spent, shared, pairs = (1 - _LEFT) * chance[best], tests[:, own], np.ix_(own, own)
        block = pair_worth[pairs] * spent * np.outer(shared[best], shared[best])
        worth[own] *= 1 - spent * shared[best]
        pair_worth[pairs] -= block
        pair_gain -= ((shared @ block) * shared).sum(1)
    return order, np.argsort(-chance.round(9), kind="stable").tolist()


def _chances(cases: Sequence[Case], has: Array, shown: Array) -> Array:
    return np.asarray(np.exp(has @ np.log(shown)) * [chance_of_verdict(case) for case in cases])


def chance_of_verdict(case: Case) -> float:
    """A rough, backend-blind guess that a case will be judged and can show a fault.

    Without it, the cases that converters most often turn down would claim the common features.
    """
    chance = 1.0 if case.value_mix == "hostile" else 0.7
    if any(array.dtype in ("int64", "float64") for array in case.feeds[0].values()):
        chance *= 0.6
    if case.device_inputs:
        chance *= 0.85
    if not (case.dynamic or case.pattern):  # a pass should turn that mode down, but may not
        chance *= 0.85 if all(len(shape) > 1 for shape in case.input_shapes.values()) else 0.4
    if all(np.prod(span.max) <= 1 for span in case.ranges.values()):
        chance *= 0.7
    return chance


def _matrix(cases: Sequence[Case]) -> tuple[Array, Array, Array]:
    """Which case has which feature, each one's worth, and how much of the others shows beside it.

    Constant features are left out.
    """
    features = [coverage_features(case) for case in cases]
    values: dict[tuple[str, str], dict[str, None]] = {key: {} for each in features for key in each}
    for each in features:
        for key, seen in values.items():
            if key in each or not key[1]:  # to lack an input is one feature, not several
                seen[each.get(key, "")] = None
    columns = [(key, value) for key, seen in values.items() if len(seen) > 1 for value in seen]
    has = np.array([[each.get(k, "") == v for k, v in columns] for each in features], np.float64)
    # An attribute or an optional input counts for more than a detail of one, and a feature with
    # many values must not crowd out one with two.
    worth = [(0.5 if key[1] else 1.0) * min(1.0, 4 / len(values[key])) ** 0.5 for key, _ in columns]
    has = has.reshape(len(features), len(columns))
    is_form = np.array([key[1] in ("", "dtype") for key, _ in columns], bool)
    shown = np.interp(has.mean(0), (0, _RARE), (_SHOWN_BESIDE_RARE, 1))
    if cases[0].pattern:  # each near miss is rare, and counts once however many features it has
        _, group, sizes = np.unique(has, axis=1, return_inverse=True, return_counts=True)
        return has, worth / sizes[group.ravel()], np.ones(len(columns))
    return has, np.array(worth, np.float64), np.where(is_form, shown, 1)
