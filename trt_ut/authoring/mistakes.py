"""Mistakes in an op module that would otherwise pass silently, or be blamed on Paddle."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..backends.paddle.reference import OpProto
from ..core.case import PRECISIONS, Case, Tolerance
from ..core.errors import UsageError
from .base import TrtLayerAutoScanTest
from .known import KnownBug


def check_members(test: TrtLayerAutoScanTest) -> None:
    """Raise `TypeError` for the first member of the wrong kind."""
    checks = {
        "outputs": (
            _list_of(test.outputs, str) or _mapping_of(test.outputs, int),
            'a list of slots, such as ["Out"], or a dict of their counts',
        ),
        "known_bugs": (_list_of(test.known_bugs, KnownBug), "a list of KnownBug"),
        "quantized": (
            test.quantized is None or _mapping_of(test.quantized, int, type(None)),
            "a dict of slots, each with an axis or None",
        ),
        "no_effect": (_mapping_of(test.no_effect, str), "a dict of names, each with a reason"),
        "tolerances": (
            _mapping_of(test.tolerances, Tolerance) and set(test.tolerances) <= set(PRECISIONS),
            f"a dict of Tolerance, with keys from {', '.join(PRECISIONS)}",
        ),
    }
    for member, (right, wanted) in checks.items():
        if not right:
            raise TypeError(f"{type(test).__name__}.{member} must be {wanted}")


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


def _list_of(value: object, kind: type) -> bool:
    if not isinstance(value, Sequence) or isinstance(value, str):
        return False
    return all(isinstance(item, kind) for item in value)


def _mapping_of(value: object, *kinds: type) -> bool:
    return isinstance(value, Mapping) and all(isinstance(item, kinds) for item in value.values())
