"""The facts about a case that selection tries to cover."""

from __future__ import annotations

from typing import Any

from ..core.case import Case
from ..core.features import AXIS_ATTRIBUTES, Feature, features_of, operands_of, small_integers
from ..core.wiring import GIVEN

#: By the name of a setting, an attribute or an input, and by a detail of it or "".
Coverage = dict[tuple[str, str], str]


def coverage_features(case: Case) -> Coverage:
    """The facts that selection covers. Open-ended values are put in classes."""
    settings = {
        "precision": case.precision,
        "mode": case.mode,
        "placement": "device" if case.device_inputs else "host",
        "fetched": str(len(case.outputs)) if len(case.outputs) > 1 else case.outputs[0],
        "program": " ".join(op.type for op in case.ops),
    }
    features = {(name, ""): value for name, value in settings.items()}
    operands = operands_of(case, case.subject)
    main = next((group[0] for group in operands.values()), None)
    shape = main.shape if main else ()
    for name, value in case.attrs.items():
        features.update(_value_features(Feature.of(name), value, shape))
    if main and not main.weight:
        features.update(_bound_features(case.attrs, main.span.max))
    for slot, group in operands.items():
        first = group[0]
        features[slot, ""] = "+".join(
            sorted({"weight" if each.weight else "input" for each in group})
        )
        features[slot, "dtype"] = first.dtype
        values = small_integers(case, first)
        if values is not None and first is not main:
            features[slot, "signs"] = _signs(values)
            span = case.ranges.get(first.name)
            features[slot, "varies"] = str(bool(span and span.min_value != span.max_value))
            continue
        features[slot, "count"] = str(len(group))
        features[slot, "rank"] = str(first.rank)
        dynamic = [index for index, size in enumerate(first.shape) if size < 0]
        features[slot, "dynamic"] = _positions(dynamic, first.rank)
        ones = [index for index, size in enumerate(first.shape) if size == 1]
        features[slot, "ones"] = _positions(ones, first.rank) if len(ones) > 1 else str(len(ones))
        features[slot, "last"] = _size_class(first.shape[-1]) if first.shape else "none"
        if main and first is not main:
            features[slot, "rank-difference"] = _signs([first.rank - main.rank])
    for feature, value in features_of(case).items() if case.is_chain else ():
        if feature.of_other_op and not feature.derived and not value.is_list:
            features[feature, ""] = value
    return features | (_second_uses(case) | _broadcasts(case) if case.graph else {})


def _second_uses(case: Case) -> Coverage:
    """Each way in which a tensor is shared is a feature of its own: a pass may miss any one."""
    wiring, found = case.wiring, {}
    for tensor in filter(wiring.is_shared, wiring.readers):
        writer = "" if tensor.writer == GIVEN else case.ops[tensor.writer].type
        readers = [case.ops[index].type for index in wiring.readers[tensor]]
        found[f"{writer} {readers} {tensor in wiring.fetched}", ""] = "yes"
    if case.pattern:  # so is each set of them: a second may keep the pass from meeting the first
        found[" ".join(each for each in features_of(case) if each.of_wiring), ""] = "yes"
    return found


def _broadcasts(case: Case) -> Coverage:
    """Likewise each form of a weight that an elementwise op spreads, by its dims of size 1."""
    spread = (op.input_names for op in case.ops if op.type.startswith("elementwise_"))
    shapes = (case.weights[n].shape for names in spread for n in names if n in case.weights)
    return {(f"spread {[size == 1 for size in shape]}", ""): "yes" for shape in shapes}


def _signs(values: list[Any]) -> str:
    return "".join(sorted({"-" if v < 0 else "0" if v == 0 else "+" for v in values}))


def _size_class(size: int) -> str:
    return "dynamic" if size < 0 else "one" if size == 1 else "several"


def _positions(indices: list[int], rank: int) -> str:
    if len(indices) == 1 and rank > 1:
        return "first" if indices[0] == 0 else str(indices[0] - rank)
    return "none" if not indices else "all" if len(indices) == rank else "several"


def _bound_features(attrs: dict[str, Any], shape: tuple[int, ...]) -> Coverage:
    """For lists that run beside a list of axes, as bounds and shifts do: which ends they pass."""
    lists = {
        name: value
        for name, value in attrs.items()
        if isinstance(value, list) and value and all(type(item) is int for item in value)
    }
    axes = lists.get("axes") or lists.get("axis") or []
    if not all(-len(shape) <= axis < len(shape) for axis in axes):
        return {}
    return {
        (name, "past"): _signs(
            [v * (abs(v) > shape[a]) for v, a in zip(values, axes, strict=True)]
        ).replace("0", "")
        for name, values in lists.items()
        if name not in AXIS_ATTRIBUTES and len(values) == len(axes)
    }


def _value_features(name: str, value: Any, shape: tuple[int, ...]) -> Coverage:
    rank = len(shape)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool | str) for item in items):
        return {(name, ""): str(value)}
    features: Coverage = {}
    if name in AXIS_ATTRIBUTES and items and all(-rank <= item < rank for item in items):
        axes = [int(item) % rank for item in items]
        features[name, ""] = "-1" if items == [-1] else _signs(items)
        features[name, "position"] = _positions(axes, rank)
        features[name, "size"] = "+".join(sorted({_size_class(shape[axis]) for axis in axes}))
    elif isinstance(value, list):
        features[name, ""] = _signs(items) + (">1" if any(item > 1 for item in items) else "")
        features[name, "uniform"] = str(len(set(items)) <= 1)
    else:
        return {(name, ""): "large" if isinstance(value, int) and value > 4 else str(value)}
    if isinstance(value, list):
        features[name, "length"] = str(len(items))
        features[name, "length-to-rank"] = _signs([len(items) - rank])
    return features
