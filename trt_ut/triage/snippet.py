"""The known-bug entry that comes with a finding, ready to paste into the op module."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..core.case import Case
from ..core.features import ATTRIBUTE_PREFIX, keyed_attributes
from ..core.results import ABSENT, Finding, Trigger
from .triggers import is_negative, stated_needs


def known_bug_entry(finding: Finding, case: Case, versions: dict[str, str]) -> str:
    converter = "paddle" if finding.backend == "paddle-trt" else "paddle2onnx"
    pinned = {converter: f"=={versions[converter]}"} if converter in versions else {}
    trigger = finding.trigger or Trigger()
    return (
        "t.KnownBug(\n"
        f"    backend={finding.backend!r},\n"
        f"    versions={pinned!r},\n"
        f"    outcome={finding.outcome!r},\n"
        f"    when=lambda case: {_predicate(trigger, case)},\n"
        f"    cause={(trigger.statement or finding.summary)!r},\n"
        f"    case={f'known/{finding.id}.json'!r},  # copy the finding's case file there\n"
        "),"
    )


def _predicate(trigger: Trigger, case: Case) -> str:
    """The trigger as a Python expression over `case`, for a known-bug entry."""
    terms, attrs = [], keyed_attributes(case)
    for key, values in stated_needs(trigger).items():
        slot, _, detail = key.partition(".")
        quoted = [f'"{value}"' for value in values]
        name = key.removeprefix(ATTRIBUTE_PREFIX)
        if key in attrs and is_negative(values):
            terms.append(f"case.attrs[{name!r}] < 0")
        elif key in attrs or (key[0].islower() and not detail and key not in _SETTINGS):
            is_text = isinstance(attrs.get(key), str)
            literals = ["None" if v == ABSENT else repr(v) if is_text else v for v in values]
            terms.append(_is_one_of(f"case.attrs.get({name!r})", literals))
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


_SETTINGS: dict[str, Callable[[str], str]] = {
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
