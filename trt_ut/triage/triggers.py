"""What a failure needs, worked out from the cases that ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.features import AXIS_ATTRIBUTES, Features
from ..core.results import ABSENT, Trigger

_SHAPE_KEYS = ("rank", "dynamic", "shape")
_MAX_LISTED = 3


def single_change(base: Features, other: Features) -> str | None:
    """The key in which two cases differ, if one change explains all their differences."""
    keys = [key for key in {**base, **other} if base.get(key) != other.get(key)]
    if not keys:
        return None
    first = next((key for key in ("mode", "precision") if key in keys), keys[0])
    slot, _, detail = first.partition(".")

    def follows(key: str) -> bool:
        owner, _, part = key.partition(".")
        if first == "mode":
            return part in ("dynamic", "values")
        if part == "values" and key != first:  # random indices change with everything else
            return True
        if detail in _SHAPE_KEYS:
            return part in _SHAPE_KEYS
        return part == "dtype" if detail == "dtype" else owner == slot

    return first if all(key == first or follows(key) for key in keys) else None


@dataclass
class Evidence:
    """What is known around the smallest case of a finding."""

    smallest: Features
    failed: list[Features] = field(default_factory=list)  # in the same way
    failed_otherwise: list[Features] = field(default_factory=list)
    unusual: set[str] = field(default_factory=set)  # keys that shrinking could not make plain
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
        elif _is_shape(key):
            passes_with.pop(key, None)
    # Beside an unusual attribute or dtype, a change of shape or axis that passes has most often
    # just made the case too small to show the fault. Holding on to it would split one bug.
    telling = {key: values for key, values in needs.items() if key in telling_keys(evidence)}
    if telling:
        needs = telling
        passes_with = {
            key: values
            for key, values in passes_with.items()
            if key in telling or not (key.endswith(".shape") or key in AXIS_ATTRIBUTES)
        }
    trigger = Trigger(needs=needs, passes_with=passes_with)
    trigger.statement = _statement(trigger, failed, evidence, bool(passed))
    return trigger


def telling_keys(evidence: Evidence) -> set[str]:
    """The unusual features of the smallest case that are neither a shape nor a choice of axis."""
    return {
        key
        for key in evidence.unusual
        if not _is_shape(key)
        and not key.endswith(".values")
        and (key not in AXIS_ATTRIBUTES or "-" in evidence.smallest.get(key, ""))
    }


def is_negative(values: Sequence[str]) -> bool:
    """Whether there are several values, all negative integers."""
    return len(values) > 1 and all(value[:1] == "-" and value[1:].isdigit() for value in values)


def _is_shape(key: str) -> bool:
    return key.partition(".")[2] in _SHAPE_KEYS


def _changes(smallest: Features, others: Sequence[Features]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {key: set() for key in smallest}
    for features in others:
        if key := single_change(smallest, features):
            found.setdefault(key, set()).add(features.get(key, ABSENT))
    return {key: sorted(values) for key, values in found.items() if values}


def _rarest_in(passed: Sequence[Features], smallest: Features) -> str | None:
    keys = [
        key
        for key in smallest
        if not key.endswith((".shape", ".values", ".dynamic")) and "[" not in smallest[key]
    ]
    shared = {key: sum(each.get(key) == smallest[key] for each in passed) for key in keys}
    best = min(keys, key=shared.__getitem__)
    return best if len(passed) >= 4 and shared[best] <= len(passed) / 5 else None


def stated_needs(trigger: Trigger) -> dict[str, list[str]]:
    """The needs that are narrow enough to be worth stating."""
    return {
        key: values
        for key, values in trigger.needs.items()
        if (len(values) <= _MAX_LISTED or is_negative(values))
        and not key.endswith((".shape", ".values"))
    }


def _statement(
    trigger: Trigger, failed: Sequence[Features], evidence: Evidence, any_passed: bool
) -> str:
    def clauses(table: dict[str, list[str]]) -> list[str]:
        return [
            f"{key}<0" if is_negative(values) else f"{key}={' or '.join(values[:_MAX_LISTED])}"
            for key, values in table.items()
        ]

    parts = []
    # A plain value beside which only another bug shows tells the findings apart, but is no cause.
    stated = {
        k: v
        for k, v in stated_needs(trigger).items()
        if k in trigger.passes_with or k in evidence.unusual
    }
    if needs := clauses(stated):
        parts.append("needs " + " and ".join(needs))
    if trigger.passes_with:
        parts.append("passes with " + ", with ".join(clauses(trigger.passes_with)))
    if not parts and not any_passed:
        parts.append("no case passed")
    elif not parts and evidence.probed:
        parts.append("no nearby case passed")
    for key, suffix in (("precision", ""), ("mode", " mode")):
        if key not in trigger.needs:
            parts.append(" and ".join(sorted({each[key] for each in failed})) + suffix)
    if not evidence.probed:
        parts.append("a guess, as no nearby case was tried: it may be several bugs")
    return "; ".join(parts)
