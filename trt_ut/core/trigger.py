"""Triggers: what a case needs in order to fail in some way, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from msgspec import Struct

from .case import Case
from .features import ABSENT, CASE, Aspect, Feature, Features, Value, features_of
from .relation import holds, parsed

#: For each feature or relation, the values or patterns of which a case must have one.
Conditions = dict[Feature, list[Value]]
TRUE, FALSE = Value("True"), Value("False")
PRESENT = Value("present")  # fits any value but that of an absent feature
#: A number fits a pattern as it reads. A list does if any of its numbers does.
PATTERNS: dict[Value, Callable[[float], bool]] = {
    Value("<0"): lambda number: number < 0,
    Value(">1"): lambda number: number > 1,
    Value(">0"): lambda number: number > 0,
}
_feature = lru_cache(4096)(Feature)  # a trigger that is written by hand has plain text


class Trigger(Struct, kw_only=True, omit_defaults=True):
    """It covers a case that meets `requires` and none of the exceptions in `unless`.

    In a finding, `needs` and `passes_with` are the evidence: the values with which the cases near
    its own failed, and passed.
    """

    statement: str = ""
    needs: Conditions | None = None
    passes_with: Conditions | None = None
    cases: list[Value] = []  # the digests of the failures, if no condition is known
    requires: Conditions | None = None
    unless: list[Conditions] = []
    terms: dict[str, str] = {}  # names for the parts of its relations

    def __post_init__(self) -> None:
        keys = [_feature(key) for each in (self.requires or {}, *self.unless) for key in each]
        for text in [key for key in keys if key.aspect is Aspect.RELATION] + [*self.terms.values()]:
            parsed(text)

    def __call__(self, case: Case | Features) -> bool:
        def met(conditions: Conditions) -> bool:
            values = (value_of(case, _feature(key), self.terms) for key in conditions)
            return all(map(fits, values, conditions.values()))

        return met(self.requires or {}) and not any(map(met, self.unless))

    def bare(self) -> Trigger:
        """Without its statement and its evidence."""
        return Trigger(requires=self.requires, unless=self.unless, terms=self.terms)

    @property
    def condition(self) -> str:
        """In words, but for the single cases that it leaves out. Empty if it covers any case."""
        exceptions = ", nor with ".join(_words(each) for each in self.unless if CASE not in each)
        needs = _words(self.requires or {})
        parts = (needs and f"needs {needs}", exceptions and f"never with {exceptions}")
        return ", and ".join(filter(None, parts))


def value_of(case: Case | Features, key: Feature, terms: Mapping[str, str] = {}) -> Value:
    """Features may list the relations that hold of their case."""
    if key.aspect is not Aspect.RELATION:
        return (features_of(case) if isinstance(case, Case) else case).get(key, ABSENT)
    if isinstance(case, Case):
        return TRUE if holds(key, case, terms) else FALSE
    return case.get(key, FALSE)


def fits(value: Value, wanted: Iterable[Value]) -> bool:
    return any(
        each == value
        or (each == PRESENT and value != ABSENT)
        or (each in PATTERNS and any(map(PATTERNS[each], value.numbers or ())))
        for each in wanted
    )


def _words(conditions: Conditions) -> str:
    def clause(key: Feature, values: list[Value]) -> str:
        if key.aspect is Aspect.RELATION:
            return key if TRUE in values else f"not ({key})"
        if len(values) == 1:
            return f"{key}{'' if values[0] in PATTERNS else '='}{values[0]}"
        return f"{key} in ({', '.join(values)})"

    return " and ".join(clause(_feature(key), values) for key, values in conditions.items())
