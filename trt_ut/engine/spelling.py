"""Attributes that Paddle would silently ignore."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable

from ..backends.paddle.reference import OpProto
from ..core.case import Case
from ..core.errors import UsageError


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
