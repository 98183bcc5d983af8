"""What a failure needs, worked out from the cases that ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.features import (
    ABSENT,
    AXIS_ATTRIBUTES,
    MIX,
    MODE,
    PRECISION,
    USAGE,
    Aspect,
    Feature,
    Features,
    Value,
    chosen,
)
from ..core.trigger import Conditions, Trigger


def single_change(base: Features, other: Features) -> Feature | None:
    """The key in which two cases differ, if one change explains all their differences."""
    keys = [key for key in chosen({**base, **other}) if base.get(key) != other.get(key)]
    if not keys:
        return None
    first = next((key for key in (USAGE, MODE, PRECISION) if key in keys), keys[0])

    def follows(key: Feature) -> bool:
        if first == USAGE and "calibrated" in (base.get(USAGE), other.get(USAGE)):
            return key in (PRECISION, MIX) or key.aspect is Aspect.VALUES
        if first == MODE:
            return key.aspect in (Aspect.DYNAMIC, Aspect.VALUES)
        if key.aspect is Aspect.VALUES:  # random indices change with everything else
            return True
        if first.of_shape:
            return key.of_shape
        return key.aspect is Aspect.DTYPE if first.aspect is Aspect.DTYPE else key.name == first

    return first if all(key == first or follows(key) for key in keys) else None


@dataclass
class Evidence:
    """What is known around the smallest case of a finding."""

    smallest: Features
    failed: list[Features] = field(default_factory=list)  # in the same way
    failed_otherwise: list[Features] = field(default_factory=list)
    unusual: set[Feature] = field(default_factory=set)  # keys that shrinking could not make plain
    probed: bool = False  # whether its neighbours were tried


def infer(evidence: Evidence, passed: Sequence[Features]) -> Trigger:
    """A feature is needed if changing it alone made the failure go away.

    Where no neighbour was tried, a feature that few passing cases share is taken instead.
    """
    smallest, failed = evidence.smallest, [evidence.smallest, *evidence.failed]
    passes_with = _changes(smallest, passed)
    if not evidence.probed and not passes_with and (key := _rarest_in(passed, smallest)):
        others = {each.get(key, ABSENT) for each in passed} - {smallest[key]}
        passes_with[key] = sorted(others)
    needs = {}
    for key, gone in {**_changes(smallest, evidence.failed_otherwise), **passes_with}.items():
        failing = list(dict.fromkeys(each.get(key, ABSENT) for each in failed))
        if not set(failing) & set(gone):
            needs[key] = failing
        elif key.of_shape:
            passes_with.pop(key, None)
    # Beside an unusual attribute or dtype, a change of shape or axis that passes has most often
    # just made the case too small to show the fault. Holding on to it would split one bug.
    decisive = {key: values for key, values in needs.items() if key in decisive_features(evidence)}
    if decisive:
        needs = decisive
        passes_with = {
            key: values
            for key, values in passes_with.items()
            if key in decisive or not (key.aspect is Aspect.SHAPE or key in AXIS_ATTRIBUTES)
        }
    needs |= {
        key: [smallest[key]] for key in sorted(evidence.unusual) if _is_sharing(key, smallest)
    }
    return Trigger(needs=needs, passes_with=passes_with)


def resembles_failures(trigger: Trigger, features: Features) -> bool:
    """Whether a case has, for each need, a value like a failing one and no passing one."""
    for feature, failing in (trigger.needs or {}).items():
        value = features.get(feature, ABSENT)
        if value in (trigger.passes_with or {}).get(feature, ()):
            return False
        if not feature.open_ended and not any(map(value.resembles, failing)):
            return False
    return True


def decisive_features(evidence: Evidence) -> set[Feature]:
    """The unusual features of the smallest case that are neither a shape nor a choice of axis."""
    return {
        key
        for key in evidence.unusual
        if not key.of_shape
        and not key.open_ended
        and (key not in AXIS_ATTRIBUTES or evidence.smallest.get(key, ABSENT).negative)
    }


def _is_sharing(key: Feature, smallest: Features) -> bool:
    return key.of_wiring and key in smallest


def _changes(smallest: Features, others: Sequence[Features]) -> Conditions:
    found: dict[Feature, set[Value]] = {key: set() for key in smallest}
    for features in others:
        if key := single_change(smallest, features):
            found.setdefault(key, set()).add(features.get(key, ABSENT))
    return {key: sorted(values) for key, values in found.items() if values}


def _rarest_in(passed: Sequence[Features], smallest: Features) -> Feature | None:
    keys = [key for key, value in chosen(smallest).items() if not value.is_list]
    shared = {key: sum(each.get(key) == smallest[key] for each in passed) for key in keys}
    best = min(keys, key=shared.__getitem__)
    return best if len(passed) >= 4 and shared[best] <= len(passed) / 5 else None
