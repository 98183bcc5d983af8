"""Triggers: what a case needs in order to fail in some way, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec import Struct

from .case import Case
from .features import ABSENT, Aspect, Feature, Features, Value, features_of
from .relation import holds, parsed

#: For each feature, the values or patterns of which a case must have one.
Conditions = dict[Feature, list[Value]]
#: A number fits a pattern as it reads. A list does if any of its numbers does.
PATTERNS: dict[Value, Callable[[float], bool]] = {
    Value("<0"): lambda number: number < 0,
    Value(">1"): lambda number: number > 1,
    Value(">0"): lambda number: number > 0,
}


class Trigger(Struct, kw_only=True, omit_defaults=True):
    """It covers a case that meets `requires` and none of the exceptions in `unless`.

    In a finding, `needs` and `passes_with` are the evidence: the values with which the cases near
    its own failed, and passed.
    """

    statement: str = ""
    needs: Conditions | None = None
    passes_with: Conditions | None = None
    requires: Conditions | None = None
    unless: list[Conditions] = []
    terms: dict[str, str] = {}  # names for the parts of its relations

    def __post_init__(self) -> None:
        named = (Feature(key) for each in (self.requires or {}, *self.unless) for key in each)
        for text in (
            *(key for key in named if key.aspect is Aspect.RELATION),
            *self.terms.values(),
        ):
            parsed(text)

    def __call__(self, case: Case | Features) -> bool:
        features = features_of(case) if isinstance(case, Case) else case
        # A trigger from release 0.1 has its evidence alone.
        requires = self.needs or {} if self.requires is None else self.requires

        def met(conditions: Conditions) -> bool:
            return all(fits(value(key), wanted) for key, wanted in conditions.items())

        def value(key: str) -> Value:
            if isinstance(case, Case) and Feature(key).aspect is Aspect.RELATION:
                return Value(holds(key, case, self.terms))
            return features.get(Feature(key), ABSENT)

        return met(requires) and not any(map(met, self.unless))


def meets(features: Features, conditions: Conditions) -> bool:
    return all(fits(features.get(key, ABSENT), wanted) for key, wanted in conditions.items())


def fits(value: Value, wanted: Iterable[Value]) -> bool:
    return any(
        each == value or (each in PATTERNS and any(map(PATTERNS[each], value.numbers or ())))
        for each in wanted
    )
