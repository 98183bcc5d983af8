"""Reads an inference model of the older kind. Nothing in it is run, and no pickle is loaded."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import UsageError
from ...core.program import OpConfig, Place
from ...core.safety import OUTSIDE_ATTRIBUTES, REFUSED, is_unsafe
from ...core.saved import FOR_CONTROL_FLOW, ModelFiles, SavedModel
from ..packages import CPU_REMEDY, require
from .model import DENSE, DTYPE_NAMES, paddle
from .parameters import read_weights

# The field of framework.proto's attribute that holds each type.
_FIELDS = {
    0: "i", 1: "f", 2: "s", 3: "ints", 4: "floats", 5: "strings", 6: "b", 7: "bools", 9: "l",
    11: "longs", 12: "float64s", 15: "float64", 16: "scalar", 17: "scalars",
}  # fmt: skip
_BLOCKS = (8, 10)
_NO_PART_OF_THE_OP = (
    "op_role", "op_role_var", "op_namescope", "op_callstack", "op_device", "with_quant_attr",
    "use_mkldnn", "use_onednn", "struct_name",
)  # fmt: skip


def read_model(files: ModelFiles) -> SavedModel:
    messages = require("paddle.base.proto.framework_pb2", CPU_REMEDY)
    try:
        block = messages.ProgramDesc.FromString(files.program.read_bytes()).blocks[0]
    except (require("google.protobuf.message", CPU_REMEDY).DecodeError, IndexError):
        raise UsageError(f"{files.program}: not a Paddle program, or a truncated one") from None
    edges: dict[str, dict[int, str]] = {"feed": {}, "fetch": {}}
    ops = []
    for index, desc in enumerate(block.ops):
        op = _op(desc, files.program)
        op = replace(op, place=_place(op, desc, index))
        if op.type in edges:
            names = op.output_names if op.type == "feed" else op.input_names
            edges[op.type][op.attrs["col"]] = names[0]
        else:
            ops.append(op)
    inputs, outputs = ([name for _, name in sorted(each.items())] for each in edges.values())
    if not (inputs and outputs):
        raise UsageError(
            f"{files.program}: it has no feed or no fetch op. Give an inference model."
        )
    dense = {var.name: var for var in block.vars if var.type.type == DENSE}
    types = {name: _tensor_type(var) for name, var in dense.items()}
    stored = sorted(name for name, var in dense.items() if var.persistable and name not in inputs)
    read = {name for op in ops for name in op.input_names}
    for name in sorted(read.union(inputs)):
        if name not in types or not types[name][0]:
            raise UsageError(f"{files.program}: {name!r} is no plain tensor of a supported dtype")
    weights = read_weights(files, stored, types)
    written = {name for op in ops for name in op.output_names} & read.union(outputs)
    return SavedModel(
        ops,
        {name: types[name] for name in inputs},
        list(dict.fromkeys(outputs)),
        {name: array for name, array in weights.items() if name in read},
        {name: types[name][0] for name in sorted(written - set(weights)) if name in types},
    )


def _tensor_type(var: Any) -> tuple[str, tuple[int, ...]]:
    """The field's name differs between releases, so it is taken by its number."""
    tensor = next(value for field, value in var.type.ListFields() if field.number == 3).tensor
    return DTYPE_NAMES.get(tensor.data_type, ""), tuple(tensor.dims)


def _op(desc: Any, source: Path) -> OpConfig:
    attrs = {}
    for attr in desc.attrs:
        if attr.type in _BLOCKS:
            raise UsageError(
                f"{source}: it has control flow, the op {desc.type!r}, which cannot be checked. "
                + FOR_CONTROL_FLOW
            )
        if attr.type not in _FIELDS:
            raise UsageError(
                f"{source}: {desc.type} takes its attribute {attr.name!r} from a tensor, "
                "which cannot be checked"
            )
        value = _plain(getattr(attr, _FIELDS[attr.type]))
        if attr.name not in _NO_PART_OF_THE_OP and (value or attr.name not in OUTSIDE_ATTRIBUTES):
            attrs[attr.name] = value
    inputs, outputs = (
        {slot.parameter: list(slot.arguments) for slot in slots if slot.arguments}
        for slots in (desc.inputs, desc.outputs)
    )
    op = OpConfig(desc.type, inputs, outputs, attrs)
    if op.type not in ("feed", "fetch") and is_unsafe(op):
        raise UsageError(f"{source}: {op.type!r} {REFUSED}")
    if not paddle.base.framework.OpProtoHolder.instance().has_op_proto(op.type):
        raise UsageError(f"{source}: this Paddle has no op {op.type!r}. Use the one that saved it.")
    return op


def _place(op: OpConfig, desc: Any, index: int) -> Place:
    scopes = (attr.s for attr in desc.attrs if attr.name in ("struct_name", "op_namescope"))
    results = (op.outputs.get(slot, ()) for slot in ("Out", "Y", "Output", *op.outputs))
    output = next((names[0] for names in results if names), "")
    return Place(index, output, next((scope for scope in scopes if scope.strip("/")), ""))


def _plain(value: Any) -> Any:
    if isinstance(value, bool | int | float | str):
        return value
    if hasattr(value, "ListFields"):  # a scalar of any dtype: its type, and then its value
        return value.ListFields()[-1][1]
    return [_plain(item) for item in value]
