"""The names of ops in PIR, beside the older ones that op modules and the oracle use."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from .case import Case
from .program import OpConfig

# What Paddle's translator makes of each op, where the name differs.
_PIR_NAMES = {
    "arg_max": "argmax", "arg_min": "argmin", "bilinear_interp_v2": "bilinear_interp",
    "elementwise_add": "add shape64", "elementwise_div": "divide",
    "elementwise_floordiv": "floor_divide",
    "elementwise_max": "maximum", "elementwise_min": "minimum", "elementwise_mod": "remainder",
    "elementwise_mul": "multiply", "elementwise_sub": "subtract", "expand_as_v2": "expand_as",
    "expand_v2": "expand", "fill_any_like": "full_like", "fill_constant": "full full_with_tensor",
    "fill_constant_batch_size_like": "full_batch_size_like", "flatten_contiguous_range": "flatten",
    "grid_sampler": "grid_sample", "hard_sigmoid": "hardsigmoid", "hard_swish": "hardswish",
    "isnan_v2": "isnan",
    "lookup_table": "embedding", "lookup_table_v2": "embedding", "matmul_v2": "matmul",
    "mul": "matmul", "nearest_interp_v2": "nearest_interp", "one_hot_v2": "one_hot",
    "range": "arange", "reduce_all": "all", "reduce_any": "any", "reduce_max": "max",
    "reduce_mean": "mean", "reduce_min": "min", "reduce_prod": "prod", "reduce_sum": "sum",
    "reshape": "legacy_reshape", "reshape2": "reshape full_int_array",
    "set_value": "set_value set_value_with_tensor", "size": "numel",
    "split": "split split_with_num", "squeeze2": "squeeze", "sum": "add_n", "top_k_v2": "topk",
    "transpose2": "transpose", "unsqueeze2": "unsqueeze", "where_index": "nonzero",
    # These do not translate.
    "flatten2": "", "multiclass_nms": "", "nearest_interp": "", "top_k": "", "transpose": "",
}  # fmt: skip
_OLDER_NAMES = {new: old for old, names in reversed(_PIR_NAMES.items()) for new in names.split()}


def pir_ops(op: str) -> set[str]:
    return {f"pd_op.{name}" for name in _PIR_NAMES.get(op, op).split()}


def ops_reaching(registered: Iterable[str], ops: Collection[str]) -> set[str]:
    """An in-place PIR op, whose name ends in an underscore, shares the plain one's converter."""
    wanted = {name.removesuffix("_") for name in registered}
    return {op for op in ops if pir_ops(op) & wanted}


def under_older_names(case: Case) -> Case:
    """Near enough for the oracle to know each op's arithmetic. Paddle could not run it."""
    return replace(case, ops=[*map(older_op, case.ops)]) if case.is_pir else case


def older_op(op: OpConfig) -> OpConfig:
    if not op.signature:
        return op
    inputs, outputs = (
        {slot.title().replace("_", ""): names for slot, names in slots.items()}
        for slots in (op.inputs, op.outputs)
    )
    if op.plain_type == "layer_norm":
        outputs["Y"] = outputs.pop("Out")
    if op.plain_type == "embedding":
        inputs = {"Ids": inputs["X"], "W": inputs["Weight"]}
    attrs = {**op.attrs, "data_layout": op.attrs.get("data_format")}
    return OpConfig(_OLDER_NAMES.get(op.plain_type, op.plain_type), inputs, outputs, attrs)
