"""What a failure needs, worked out from the cases that ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..cases.case import Case
from ..cases.features import Features
from ..report.model import ABSENT, Trigger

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
    # Beside an unusual attribute or dtype, a shape that passes is most often just too small to
    # show the fault. Holding on to it would split one bug in several.
    if any(key in evidence.unusual and not _is_shape(key) for key in needs):
        needs = {key: values for key, values in needs.items() if not _is_shape(key)}
    trigger = Trigger(needs=needs, passes_with=passes_with)
    trigger.statement = _statement(trigger, failed, bool(passed))
    return trigger


def _is_shape(key: str) -> bool:
    return key.partition(".")[2] in _SHAPE_KEYS


def _changes(smallest: Features, others: Sequence[Features]) -> dict[str, list[str]]:
    found: dict[str, set[str]] = {key: set() for key in smallest}
    for features in others:
        if key := single_change(smallest, features):
            found.setdefault(key, set()).add(features.get(key, ABSENT))
    return {key: sorted(values) for key, values in found.items() if values}


def _rarest_in(passed: Sequence[Features], smallest: Features) -> str | None:
    keys = [key for key in smallest if not key.endswith((".shape", ".values", ".dynamic"))]
    shared = {key: sum(each.get(key) == smallest[key] for each in passed) for key in keys}
    best = min(keys, key=shared.__getitem__)
    return best if len(passed) >= 4 and shared[best] <= len(passed) / 5 else None


def _stated(trigger: Trigger) -> dict[str, list[str]]:
    """The needs that are narrow enough to be worth stating."""
    return {
        key: values
        for key, values in trigger.needs.items()
        if len(values) <= _MAX_LISTED and not key.endswith((".shape", ".values"))
    }


def _statement(trigger: Trigger, failed: Sequence[Features], any_passed: bool) -> str:
    def clauses(table: dict[str, list[str]]) -> list[str]:
        return [f"{key}={' or '.join(values[:_MAX_LISTED])}" for key, values in table.items()]

    parts = []
    if needs := clauses(_stated(trigger)):
        parts.append("needs " + " and ".join(needs))
    if trigger.passes_with:
        parts.append("passes with " + ", with ".join(clauses(trigger.passes_with)))
    if not parts:
        parts.append("no nearby case passed" if any_passed else "no case passed")
    for key, suffix in (("precision", ""), ("mode", " mode")):
        if key not in trigger.needs:
            parts.append(" and ".join(sorted({each[key] for each in failed})) + suffix)
    return "; ".join(parts)


def predicate_source(trigger: Trigger, case: Case) -> str:
    """The trigger as a Python expression over `case`, for a known-bug entry."""
    terms = []
    for key, values in _stated(trigger).items():
        slot, _, detail = key.partition(".")
        quoted = [f'"{value}"' for value in values]
        if key in case.attrs or (key[0].islower() and not detail and key not in _SETTINGS):
            is_text = isinstance(case.attrs.get(key), str)
            literals = ["None" if v == ABSENT else repr(v) if is_text else v for v in values]
            terms.append(_is_one_of(f"case.attrs.get({key!r})", literals))
        elif key in _SETTINGS:
            terms += [_SETTINGS[key](values[0])] if len(values) == 1 else []
        elif not case.has(slot):
            terms.append(f"not case.has({slot!r})")
        else:
            operand = f"case.input({slot!r})"
            terms.append(f"case.has({slot!r})")
            if detail in ("dtype", "rank"):
                terms.append(
                    _is_one_of(f"{operand}.{detail}", quoted if detail == "dtype" else values)
                )
            elif detail == "dynamic":
                terms.append(f"-1 {'not in' if values == ['[]'] else 'in'} {operand}.shape")
            elif len(values) == 1:
                terms.append(f"{'' if case.input(slot).weight else 'not '}{operand}.weight")
    return " and ".join(dict.fromkeys(terms)) or "True"


_SETTINGS = {
    "precision": lambda value: f"case.precision == {value!r}",
    "mode": lambda value: "case.dynamic" if value == "dynamic" else "not case.dynamic",
    "placement": lambda value: f"{'' if value == 'device' else 'not '}case.device_inputs",
    "values": lambda value: f"case.value_mix == {value!r}",
    "fetched": lambda value: f"list(case.outputs) == {value.split(', ')!r}",
    "program": lambda value: f"[op.type for op in case.ops] == {value.split(', ')!r}",
}


def _is_one_of(expression: str, literals: Sequence[str]) -> str:
    if len(literals) == 1:
        return f"{expression} == {literals[0]}"
    return f"{expression} in ({', '.join(literals)})"
