"""Ranks candidates so that the first few cover the most features, and then pairs of features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.case import Case
from .coverage import Coverage, coverage_features

# What is left of a feature's worth once a case has covered it. One case is seldom enough: another
# bug, a refusal or a size of 1 may hide the feature's effect.
_LEFT = 0.25
_PAIRS_WEIGHT = 0.6  # of all of a case's pairs together, relative to all of its single features
# An fp16 or int8 engine takes several times as long to build, so it must cover more to be chosen.
_THRIFT = {"fp32": 1.0, "fp16": 0.6, "int8": 0.45}


def rank(cases: Sequence[Case]) -> list[int]:
    """The indices of the cases, best first. The order does not depend on how many are used."""
    if not cases:
        return []
    has, worth = _matrix([coverage_features(case) for case in cases])
    keys = max(float(has.sum(1).mean()), 2.0)
    pair_worth = np.triu(np.outer(worth, worth), 1) * (_PAIRS_WEIGHT * 2 / (keys - 1))
    chance = np.array([chance_of_verdict(case) for case in cases])
    appeal = chance * [_THRIFT[case.precision] for case in cases]
    left = np.ones(len(cases), bool)
    pair_gain = ((has @ pair_worth) * has).sum(1)
    order = []
    for _ in cases:
        gain = np.where(left, (has @ worth + pair_gain) * appeal, -1)
        best = int(np.argmax(gain.round(9)))  # rounded, so that ties fall alike on any CPU
        order.append(best)
        left[best] = False
        own = np.flatnonzero(has[best])
        spent = (1 - _LEFT) * chance[best]
        block, shared = pair_worth[np.ix_(own, own)] * spent, has[:, own]
        worth[own] *= 1 - spent
        pair_worth[np.ix_(own, own)] -= block
        pair_gain -= ((shared @ block) * shared).sum(1)
    return order


def chance_of_verdict(case: Case) -> float:
    """A rough, backend-blind guess that a case will be judged and can show a fault.

    Without it, the cases that converters most often turn down would claim the common features.
    """
    chance = 1.0 if case.value_mix == "hostile" else 0.7
    if any(array.dtype in ("int64", "float64") for array in case.feeds[0].values()):
        chance *= 0.6
    if case.device_inputs:
        chance *= 0.85
    if not case.dynamic:
        chance *= 0.85 if all(len(shape) > 1 for shape in case.input_shapes.values()) else 0.4
    if all(np.prod(span.max) <= 1 for span in case.ranges.values()):
        chance *= 0.7
    return chance


def _matrix(features: Sequence[Coverage]) -> tuple[np.ndarray, np.ndarray]:
    """Which case has which feature, and each feature's worth. Constant features are left out."""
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
    return has.reshape(len(features), len(columns)), np.array(worth, np.float64)
