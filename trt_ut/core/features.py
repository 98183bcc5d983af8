"""Features of a case: short facts, derived from the case alone, that tell cases apart."""

from __future__ import annotations

from typing import Any

from .case import Case, Operand

Features = dict[str, str]

AXIS_ATTRIBUTES = frozenset(
    {"axis", "axes", "dim", "dims", "start_axis", "stop_axis", "begin_norm_axis", "decrease_axis"}
)
ATTRIBUTE_PREFIX = "attr:"
_SETTINGS = frozenset({"precision", "mode", "placement", "values", "fetched", "program"})


def keyed_attributes(case: Case) -> dict[str, Any]:
    """The attributes by feature key. One named like a setting, as pad3d's mode is, has a prefix."""
    return {
        ATTRIBUTE_PREFIX + name if name in _SETTINGS else name: value
        for name, value in case.attrs.items()
    }


def plain_features(case: Case) -> Features:
    """The facts that a trigger is stated in: attributes, then inputs, then settings."""
    features = {key: str(value) for key, value in keyed_attributes(case).items()}
    for slot, operands in _operands(case).items():
        first = operands[0]
        features[slot] = ", ".join("weight" if each.weight else "input" for each in operands)
        features[f"{slot}.dtype"] = first.dtype
        features[f"{slot}.rank"] = str(first.rank)
        features[f"{slot}.dynamic"] = str([i for i, size in enumerate(first.shape) if size < 0])
        features[f"{slot}.shape"] = str(list(case.weights.get(first.name, _opt(case, first)).shape))
        if (values := _small_integers(case, first)) is not None:
            features[f"{slot}.values"] = str(values)
    features["precision"] = case.precision
    features["mode"] = mode(case)
    features["placement"] = "device" if case.device_inputs else "host"
    features["values"] = case.value_mix or "given"
    features["fetched"] = ", ".join(case.outputs)
    features["program"] = ", ".join(op.type for op in case.ops)
    return features


def coverage_features(case: Case) -> Features:
    """The facts that selection covers. Open-ended values are put in classes."""
    features = {
        "precision": case.precision,
        "mode": mode(case),
        "placement": "device" if case.device_inputs else "host",
        "fetched": str(len(case.outputs)) if len(case.outputs) > 1 else case.outputs[0],
        "program": " ".join(op.type for op in case.ops),
    }
    operands = _operands(case)
    main = next((group[0] for group in operands.values()), None)
    shape = main.shape if main else ()
    for key, value in keyed_attributes(case).items():
        features.update(_value_features(key, value, shape))
    if main and not main.weight:
        features.update(_bound_features(case.attrs, case.ranges[main.name].max))
    for slot, group in operands.items():
        first = group[0]
        features[slot] = "+".join(sorted({"weight" if each.weight else "input" for each in group}))
        features[f"{slot}.dtype"] = first.dtype
        values = _small_integers(case, first)
        if values is not None and first is not main:
            features[f"{slot}.signs"] = _signs(values)
            span = case.ranges.get(first.name)
            features[f"{slot}.varies"] = str(bool(span and span.min_value != span.max_value))
            continue
        features[f"{slot}.count"] = str(len(group))
        features[f"{slot}.rank"] = str(first.rank)
        dynamic = [index for index, size in enumerate(first.shape) if size < 0]
        features[f"{slot}.dynamic"] = _positions(dynamic, first.rank)
        ones = [index for index, size in enumerate(first.shape) if size == 1]
        features[f"{slot}.ones"] = _positions(ones, first.rank) if len(ones) > 1 else str(len(ones))
        features[f"{slot}.last"] = _size_class(first.shape[-1]) if first.shape else "none"
        if main and first is not main:
            features[f"{slot}.rank-difference"] = _signs([first.rank - main.rank])
    return features


def mode(case: Case) -> str:
    return "dynamic" if case.dynamic else "static"


def _operands(case: Case) -> dict[str, list[Operand]]:
    return {
        slot: [case.input(slot, position) for position in range(len(names))]
        for slot, names in case.op.inputs.items()
        if names
    }


def _opt(case: Case, operand: Operand) -> Any:
    return case.feeds[0].get(operand.name)


def _small_integers(case: Case, operand: Operand) -> list[int] | None:
    """The values of a tensor that stands for an attribute, such as a shape or an axis."""
    if operand.dtype not in ("int32", "int64") or operand.rank != 1 or operand.shape[0] > 8:
        return None
    if operand.weight:
        return list(case.weights[operand.name].tolist())
    span = case.ranges[operand.name]
    if span.opt_value or (not case.dynamic and operand.shape[0] > 0):
        return list(case.feeds[0][operand.name].tolist())
    return None


def _signs(values: list[Any]) -> str:
    return "".join(sorted({"-" if v < 0 else "0" if v == 0 else "+" for v in values}))


def _size_class(size: int) -> str:
    return "dynamic" if size < 0 else "one" if size == 1 else "several"


def _positions(indices: list[int], rank: int) -> str:
    if len(indices) == 1 and rank > 1:
        return "first" if indices[0] == 0 else str(indices[0] - rank)
    return "none" if not indices else "all" if len(indices) == rank else "several"


def _bound_features(attrs: dict[str, Any], shape: tuple[int, ...]) -> Features:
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
        f"{name}.past": _signs(
            [v * (abs(v) > shape[a]) for v, a in zip(values, axes, strict=True)]
        ).replace("0", "")
        for name, values in lists.items()
        if name not in AXIS_ATTRIBUTES and len(values) == len(axes)
    }


def _value_features(name: str, value: Any, shape: tuple[int, ...]) -> Features:
    rank = len(shape)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool | str) for item in items):
        return {name: str(value)}
    features = {}
    if name in AXIS_ATTRIBUTES and items and all(-rank <= item < rank for item in items):
        axes = [int(item) % rank for item in items]
        features[name] = "-1" if items == [-1] else _signs(items)
        features[f"{name}.position"] = _positions(axes, rank)
        features[f"{name}.size"] = "+".join(sorted({_size_class(shape[axis]) for axis in axes}))
    elif isinstance(value, list):
        features[name] = _signs(items) + (">1" if any(item > 1 for item in items) else "")
        features[f"{name}.uniform"] = str(len(set(items)) <= 1)
    else:
        return {name: "large" if isinstance(value, int) and value > 4 else str(value)}
    if isinstance(value, list):
        features[f"{name}.length"] = str(len(items))
        features[f"{name}.length-to-rank"] = _signs([len(items) - rank])
    return features
