"""The one table of op names: a legacy op's, and what PIR and the converters in C++ call it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from .case import Case
from .program import PIR_PREFIX, OpConfig


class _Names(NamedTuple):
    """Of a legacy op. Several names are set apart by spaces, and None is the op's own."""

    pir: str | None = None  # the ops that Paddle's translator makes of it
    alike: str = ""  # other PIR ops with the same arithmetic
    converter: str | None = None  # in C++
    slots: Mapping[str, str] = {}  # by PIR's slot, where they differ in more than capitals


_EMBEDDING = {"x": "Ids", "weight": "W"}
_TABLE = {
    "arg_max": _Names("argmax"),
    "arg_min": _Names("argmin"),
    "assign": _Names(alike="assign_out"),
    "batch_norm": _Names("batch_norm_"),
    "bilinear_interp_v2": _Names("bilinear_interp"),
    "depthwise_conv2d": _Names(converter="conv2d"),
    "depthwise_conv2d_transpose": _Names(converter="conv2d_transpose"),
    "elementwise_add": _Names("add"),
    "elementwise_div": _Names("divide"),
    "elementwise_floordiv": _Names("floor_divide"),
    "elementwise_max": _Names("maximum"),
    "elementwise_min": _Names("minimum"),
    "elementwise_mod": _Names("remainder"),
    "elementwise_mul": _Names("multiply"),
    "elementwise_sub": _Names("subtract"),
    "expand_as_v2": _Names("expand_as"),
    "expand_v2": _Names("expand"),
    "fill_any_like": _Names("full_like"),
    "fill_constant": _Names("full full_with_tensor"),
    "fill_constant_batch_size_like": _Names("full_batch_size_like"),
    "flatten2": _Names("", converter="flatten"),
    "flatten_contiguous_range": _Names("flatten"),
    "grid_sampler": _Names("grid_sample"),
    "hard_sigmoid": _Names("hardsigmoid"),
    "hard_swish": _Names("hardswish"),
    "isnan_v2": _Names("isnan"),
    "layer_norm": _Names(slots={"out": "Y"}),
    "linear_interp_v2": _Names("linear_interp"),
    "lookup_table": _Names("embedding", slots=_EMBEDDING),
    "lookup_table_v2": _Names("embedding", converter="lookup_table", slots=_EMBEDDING),
    "matmul_v2": _Names("matmul", converter="matrix_multiply"),
    "matmul": _Names(converter="matrix_multiply"),
    "mul": _Names("matmul", converter="matrix_multiply"),
    "multiclass_nms": _Names(""),
    "nearest_interp": _Names(""),
    "nearest_interp_v2": _Names("nearest_interp"),
    "one_hot_v2": _Names("one_hot"),
    "range": _Names("arange"),
    "reduce_all": _Names("all"),
    "reduce_any": _Names("any"),
    "reduce_max": _Names("max"),
    "reduce_mean": _Names("mean"),
    "reduce_min": _Names("min"),
    "reduce_prod": _Names("prod"),
    "reduce_sum": _Names("sum"),
    "reshape": _Names("legacy_reshape"),
    "reshape2": _Names("reshape full_int_array", converter="reshape"),
    "set_value": _Names("set_value set_value_with_tensor"),
    "shape": _Names(alike="shape64"),
    "share_data": _Names("share_data_"),
    "size": _Names("numel"),
    "split": _Names("split split_with_num"),
    "squeeze2": _Names("squeeze"),
    "sum": _Names("add_n"),
    "top_k": _Names(""),
    "top_k_v2": _Names("topk"),
    "transpose": _Names(""),
    "transpose2": _Names("transpose", converter="transpose"),
    "unsqueeze2": _Names("unsqueeze"),
    "where_index": _Names("nonzero"),
}
# Of several legacy ops, the first in the table stands for a PIR op.
_LEGACY_OF = {
    name: op
    for op, names in reversed(_TABLE.items())
    for name in f"{names.pir or ''} {names.alike}".split()
}


def is_pir(op: str) -> bool:
    return op.startswith(PIR_PREFIX)


def pir_ops(op: str) -> set[str]:
    """What an op of either dialect is in PIR. Some legacy ops are nothing there."""
    if is_pir(op):
        return {op}
    names = _TABLE.get(op, _Names()).pir
    return {PIR_PREFIX + name for name in (op if names is None else names).split()}


def ops_reaching(registered: Iterable[str], ops: Collection[str]) -> set[str]:
    """Those of the ops whose programs have one of these PIR ops."""
    wanted = set(registered)
    return {op for op in ops if pir_ops(op) & wanted}


def ops_converted_by(converter: str) -> set[str]:
    """The legacy ops that reach the converter in C++ of this name."""
    return {converter, *(op for op, names in _TABLE.items() if names.converter == converter)}


def case_as_legacy(case: Case) -> Case:
    """Near enough for the oracle to know each op's arithmetic. Paddle could not run it."""
    return replace(case, ops=[*map(as_legacy, case.ops)]) if case.is_pir else case


def as_legacy(op: OpConfig) -> OpConfig:
    if not op.signature:
        return op
    name = _LEGACY_OF.get(op.plain_type, op.plain_type)
    renamed = _TABLE.get(name, _Names()).slots
    inputs, outputs = (
        {renamed.get(slot, slot.title().replace("_", "")): names for slot, names in slots.items()}
        for slots in (op.inputs, op.outputs)
    )
    return OpConfig(name, inputs, outputs, {**op.attrs, "data_layout": op.attrs.get("data_format")})
