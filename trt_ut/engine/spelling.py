"""Attributes that Paddle would silently ignore."""

from __future__ import annotations

import contextlib
import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable

from ..backends.paddle.reference import OpProto
from ..core.case import Case
from ..core.errors import UsageError
from ..core.spelling import unknown_names


def misspelt_attributes(cases: Iterable[Case], describe: Callable[[str], OpProto]) -> list[str]:
    """Paddle ignores an attribute that it does not know.

    Some that converters read are in no proto, so only a near miss of a declared name is reported.
    """
    drawn: defaultdict[str, set[str]] = defaultdict(set)
    for case in cases:
        drawn[case.op.type].update(case.attrs)
    warnings = []
    for op, names in drawn.items():
        try:
            declared = set(describe(op).types)
        except UsageError:  # no such op, as each of its cases will say
            continue
        for name in sorted(names - declared):
            for near in difflib.get_close_matches(name, declared - names, 1, 0.75):
                warnings.append(f"Paddle ignores the attribute {name!r}. Did you mean {near!r}?")
    return warnings


def ignored_names(case: Case, describe: Callable[[str], OpProto]) -> list[str]:
    """Of a case that somebody wrote: its file's keys, and its ops' attributes and slots."""
    warnings = list(case.warnings)
    for op in case.ops:
        with contextlib.suppress(UsageError):  # no such op, as the case's verdict will say
            proto = describe(op.type)
            attributes = [*proto.types, *proto.other_attributes]
            warnings += unknown_names(f"{op.type} has no attribute", op.attrs, attributes)
            slots = [slot for slot, names in (*op.inputs.items(), *op.outputs.items()) if names]
            warnings += unknown_names(f"{op.type} has no input or output", slots, proto.slots)
    return list(dict.fromkeys(warnings))
