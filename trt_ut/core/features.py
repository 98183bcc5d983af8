"""Features of a case: short facts, derived from the case alone, in which triggers are stated.

A feature and a value are each the text that results.json holds, with its parts at hand.
"""

from __future__ import annotations

import ast
import contextlib
import math
from collections import Counter
from enum import Enum
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from .case import Case, Operand
from .wiring import GIVEN

AXIS_ATTRIBUTES = frozenset(
    {"axis", "axes", "dim", "dims", "start_axis", "stop_axis", "begin_norm_axis", "decrease_axis"}
)
_SETTINGS = frozenset(
    {"precision", "mode", "placement", "values", "fetched", "program", "extent", "usage", "case"}
)
_LARGE = 1 << 14  # elements
_ATTRIBUTE_PREFIX = "attr:"


class Aspect(Enum):
    """What a feature tells of its attribute or input."""

    ITSELF = ""  # an attribute's value, or whether an input is fed or a weight
    DTYPE = "dtype"
    RANK = "rank"
    DYNAMIC = "dynamic"
    SHAPE = "shape"
    VALUES = "values"
    SHARED = "shared"  # true if an input of a chain's op is read elsewhere too, or fetched
    OVERWRITTEN = "overwritten"  # true if a later op writes to its name
    NEW_WEIGHT = "new-weight"  # true if it is a weight that an earlier op has written to
    SETTING = "setting"  # it belongs to neither, but to the whole case
    RELATION = "relation"  # true or false, and worked out only when a trigger asks
    # These follow from the others.
    LENGTH = "length"  # of a list
    SIZE = "size"  # of the first input along the axes; -1 where it varies
    POSITION = "position"  # of the axes: first, inner, last, several, all or none
    ELEMENTS = "elements"  # the most that an input has: 0, 1 or 2 for more
    EMPTY = "empty"  # the dims that are 0 in some feed, if an input has any
    EXTRA_RANK = "extra-rank"  # an input's rank less that of the first


class Feature(str):
    """Such as `axis`, `X.dtype` or `precision`; of another op than the subject, `gelu:X`."""

    name: str
    aspect: Aspect

    def __init__(self, text: str) -> None:
        name, _, detail = text.rpartition(".")
        if " " in text or "(" in text:
            self.name, self.aspect = text, Aspect.RELATION
        elif name and detail in _DETAILS:
            self.name, self.aspect = name, _DETAILS[detail]
        else:
            self.name = text.removeprefix(_ATTRIBUTE_PREFIX)
            self.aspect = Aspect.SETTING if text in _SETTINGS else Aspect.ITSELF

    @classmethod
    @lru_cache(4096)
    def of(cls, name: str, aspect: Aspect = Aspect.ITSELF) -> Feature:
        """An attribute that is named like a setting, as pad3d's mode is, gets a prefix."""
        if aspect is Aspect.ITSELF:
            return cls(_ATTRIBUTE_PREFIX + name if name in _SETTINGS else name)
        return cls(f"{name}.{aspect.value}")

    @cached_property
    def of_shape(self) -> bool:
        return self.aspect in (Aspect.RANK, Aspect.DYNAMIC, Aspect.SHAPE) or self == EXTENT

    @property
    def of_wiring(self) -> bool:
        return self.aspect in (Aspect.SHARED, Aspect.OVERWRITTEN)

    @cached_property
    def derived(self) -> bool:
        """Whether it only helps a trigger to tell cases apart, and is no choice of its own."""
        follows = self.of_other_op and self.aspect is not Aspect.ITSELF and not self.of_wiring
        return self.aspect in _DERIVED or self == CASE or follows

    @property
    def of_other_op(self) -> bool:
        """Whether it is named after its op, as in `gelu:approximate`."""
        return ":" in self.name

    @cached_property
    def open_ended(self) -> bool:
        """Whether it has too many values for any to be worth stating."""
        return self.aspect in (Aspect.SHAPE, Aspect.VALUES) or self == CASE


_DETAILS = {a.value: a for a in Aspect if a not in (Aspect.SETTING, Aspect.RELATION)}
_DERIVED = {
    Aspect.LENGTH,
    Aspect.SIZE,
    Aspect.POSITION,
    Aspect.ELEMENTS,
    Aspect.EMPTY,
    Aspect.EXTRA_RANK,
}
CASE = Feature("case")  # a digest, for what only the values tell apart
PRECISION, MODE, MIX = Feature("precision"), Feature("mode"), Feature("values")
EXTENT, USAGE = Feature("extent"), Feature("usage")


class Value(str):
    """A feature's value. `numbers` holds a number or a list of them, and is None for the rest."""

    numbers: tuple[float, ...] | None

    def __init__(self, value: Any) -> None:
        if isinstance(value, str) and value[:1] in "[-0123456789":
            with contextlib.suppress(ValueError, SyntaxError, RecursionError):
                value = ast.literal_eval(value)
        self.is_list = isinstance(value, list)
        items = value if self.is_list else [value]
        numeric = all(isinstance(item, int | float) and type(item) is not bool for item in items)
        self.numbers = tuple(items) if numeric else None

    @property
    def negative(self) -> bool:
        return any(number < 0 for number in self.numbers or ())

    def resembles(self, other: Value) -> bool:
        """Numbers do if both are negative, zero, one or other; lists, if their numbers do."""
        if self.numbers is None or other.numbers is None:
            return self == other
        return _classes(self.numbers) == _classes(other.numbers)


def _classes(numbers: tuple[float, ...]) -> set[float]:
    return {-1 if number < 0 else number if number in (0, 1) else 2 for number in numbers}


ABSENT = Value("absent")  # of a feature that a case lacks
Features = dict[Feature, Value]
_shared_value = lru_cache(4096)(Value)  # a thousand cases have few values between them
_known: WeakKeyDictionary[Case, Features] = WeakKeyDictionary()


def features_of(case: Case) -> Features:
    """Attributes, then inputs, then settings."""
    if case in _known:
        return _known[case]
    ops = ops_of(case)
    facts = {
        Feature.of(prefix + name): value
        for prefix, index in ops.items()
        for name, value in case.ops[index].attrs.items()
    }
    facts[EXTENT] = extent_of(case)  # ahead of the shapes, whose change it explains
    for prefix, index in ops.items():
        facts |= _input_facts(case, index, prefix)
    facts |= _settings(case)
    for prefix, index in ops.items():
        facts |= _derived_facts(case, index, prefix)
    features = {feature: _shared_value(str(value)) for feature, value in facts.items()}
    if case.trace or not case.needs_trace:
        _known[case] = features
    return features


def ops_of(case: Case) -> dict[str, int]:
    """The ops that have features, by their prefix: none for the subject, `gelu:`, `gelu#2:`."""
    found, seen = {}, Counter[str]()
    for index, op in enumerate(case.ops):
        if index == case.subject and not (case.graph and case.is_chain):
            found[""] = index
        elif case.is_chain:
            seen[op.type] += 1
            found[f"{op.type}#{seen[op.type]}:".replace("#1:", ":")] = index
    return found


def _input_facts(case: Case, index: int, prefix: str) -> dict[Feature, Any]:
    facts: dict[Feature, Any] = {}
    reads = case.wiring.reads[index]
    for slot, operands in operands_of(case, index).items():
        first, tensors = operands[0], [reads[name] for name in case.ops[index].inputs[slot]]
        kinds = ["weight" if each.weight else "input" for each in operands]
        if case.is_chain:
            kinds = [
                k if t.writer == GIVEN else "computed" for k, t in zip(kinds, tensors, strict=True)
            ]
        aspects: dict[Aspect, Any] = {Aspect.ITSELF: ", ".join(kinds)}
        if not prefix or case.trace or tensors[0].writer == GIVEN:
            aspects |= {
                Aspect.DTYPE: first.dtype,
                Aspect.RANK: first.rank,
                Aspect.DYNAMIC: [axis for axis, size in enumerate(first.shape) if size < 0],
                Aspect.SHAPE: list(first.first.shape),
                Aspect.VALUES: small_integers(case, first),
            }
        if case.is_chain and any(map(case.wiring.is_shared, tensors)):
            aspects[Aspect.SHARED] = True
        if case.is_chain and any(map(case.wiring.is_overwritten, tensors)):
            aspects[Aspect.OVERWRITTEN] = True
        if any(each.writer != GIVEN and each.name in case.weights for each in tensors):
            aspects[Aspect.NEW_WEIGHT] = True
        facts |= {Feature.of(prefix + slot, a): v for a, v in aspects.items() if v is not None}
    return facts


def _settings(case: Case) -> dict[Feature, Any]:
    return {
        PRECISION: case.precision,
        MODE: case.mode,
        USAGE: case.usage,
        Feature("placement"): "device" if case.device_inputs else "host",
        MIX: case.value_mix or "given",
        Feature("fetched"): ", ".join(case.outputs),
        Feature("program"): ", ".join(op.type for op in case.ops),
        CASE: f"#{case.fingerprint[:12]}",
    }


def _derived_facts(case: Case, index: int, prefix: str) -> dict[Feature, Any]:
    if prefix and not case.trace and (case.needs_trace or not case.graph):
        return {}
    firsts = {prefix + slot: each[0] for slot, each in operands_of(case, index).items()}
    shape = next((operand.shape for operand in firsts.values()), ())
    facts: dict[Feature, Any] = {}
    for name, value in case.ops[index].attrs.items():
        items, own = value if isinstance(value, list) else [value], prefix + name
        if isinstance(value, list):
            facts[Feature.of(own, Aspect.LENGTH)] = len(value)
        if name in AXIS_ATTRIBUTES and all(i in range(-len(shape), len(shape)) for i in items):
            axes = sorted({int(item) % len(shape) for item in items})
            facts[Feature.of(own, Aspect.SIZE)] = sorted({min(shape[axis], 2) for axis in axes})
            facts[Feature.of(own, Aspect.POSITION)] = _position(axes, len(shape))
    for slot, operand in firsts.items():
        facts[Feature.of(slot, Aspect.ELEMENTS)] = min(math.prod(operand.span.max), 2)
        if not operand.weight and 0 in (least := operand.span.min):
            facts[Feature.of(slot, Aspect.EMPTY)] = [i for i, size in enumerate(least) if not size]
        if len(firsts) > 1:
            facts[Feature.of(slot, Aspect.EXTRA_RANK)] = operand.rank - len(shape)
    return facts


def _position(axes: list[int], rank: int) -> str:
    if len(axes) == 1 and rank > 1:
        return {0: "first", rank - 1: "last"}.get(axes[0], "inner")
    return "all" if len(axes) == rank else "several" if axes else "none"


def extent_of(case: Case) -> str:
    """Whether an input is `empty` in some feed, a tensor is `large`, or all are `small`."""
    spans = case.ranges.values()
    if any(0 in span.min for span in spans):
        return "empty"
    sizes = [math.prod(span.max) for span in spans] + [a.size for a in case.weights.values()]
    return "large" if max(sizes, default=0) >= _LARGE else "small"


def chosen(features: Features) -> Features:
    """Without the derived ones."""
    return {feature: value for feature, value in features.items() if not feature.derived}


def operands_of(case: Case, index: int) -> dict[str, list[Operand]]:
    reads = case.wiring.reads[index]
    return {
        slot: [case.operand(reads[name]) for name in names]
        for slot, names in case.ops[index].inputs.items()
        if names
    }


def small_integers(case: Case, operand: Operand) -> list[int] | None:
    """The values of a tensor that stands for an attribute, such as a shape or an axis."""
    if operand.dtype not in ("int32", "int64") or operand.rank != 1 or operand.shape[0] > 8:
        return None
    known = operand.weight or operand.span.opt_value or (not case.dynamic and operand.shape[0] > 0)
    return list(operand.first.tolist()) if known else None
