"""Reads an inference model of the older kind. Nothing in it is run, and no pickle is loaded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.blocks import IF, UNFOLLOWED, WHILE, Block, FlowOp, control_op, needed, outermost
from ...core.errors import UsageError
from ...core.program import OpConfig, Place, TensorTypes
from ...core.safety import OUTSIDE_ATTRIBUTES, REFUSED, is_unsafe
from ...core.saved import ModelFiles, SavedModel
from ...core.wiring import results_of
from .model import DENSE, DTYPE_NAMES, core, framework_pb2, paddle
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
# Of each op without a block that is followed: its kind, and its slots as PIR names them.
_FOLLOWED = {
    "select_input": ("select_input", {"X": "choices", "Mask": "mask"}),
    "write_to_array": ("array_write", {"X": "x", "I": "i"}),
    "read_from_array": ("array_read", {"X": "array", "I": "i"}),
    "lod_array_length": ("array_length", {"X": "x"}),
    "tensor_array_to_tensor": ("array_to_tensor", {"X": "x"}),
    "assign": ("assign_array", {"X": "x"}),
    "slice": (
        "slice_array",
        {"Input": "input"}
        | dict.fromkeys(("StartsTensor", "StartsTensorList"), "starts")
        | dict.fromkeys(("EndsTensor", "EndsTensorList"), "ends"),
    ),
}


def read_model(files: ModelFiles) -> SavedModel:
    try:
        # Paddle upgrades the ops of an older release, such as assign_value, as it loads them.
        upgraded = core.ProgramDesc(files.program.read_bytes()).serialize_to_string()
        blocks = framework_pb2.ProgramDesc.FromString(upgraded).blocks
        types = _types(blocks[0])
    except (ValueError, RuntimeError, IndexError):
        raise UsageError(f"{files.program}: not a Paddle program, or a truncated one") from None
    edges: dict[str, dict[int, str]] = {"feed": {}, "fetch": {}}
    ops = []
    for op in _Reader(blocks, files.program).ops(0, "", types):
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
    _check_plain([*inputs, *outputs], types, files.program)
    variables = (var for block in blocks for var in block.vars if var.type.type == DENSE)
    stored = {v.name: _tensor_type(v) for v in variables if v.persistable and v.name not in inputs}
    read = {name for op in ops for name in op.input_names}
    weights = read_weights(files, sorted(stored), stored)
    written = {name for op in ops for name in op.output_names} & read.union(outputs)
    return SavedModel(
        ops,
        {name: types[name] for name in inputs},
        list(dict.fromkeys(outputs)),
        {name: array for name, array in weights.items() if name in read},
        {name: types[name][0] for name in sorted(written - set(weights)) if name in types},
        outermost(ops, outputs, types),
    )


class _Reader:
    def __init__(self, blocks: Sequence[Any], source: Path) -> None:
        self._unread, self._source = dict(enumerate(blocks)), source

    def ops(self, number: int, name: str, types: TensorTypes) -> list[OpConfig]:
        ops: list[OpConfig] = []
        for index, desc in enumerate(self._unread.pop(number).ops):
            if desc.type in ("while", "conditional_block", "conditional_block_infer"):
                ops.append(self._control(desc, Place(index, block=name), types))
                continue
            op = _op(desc, self._source)
            op = replace(op, place=replace(_place(op, desc, index), block=name))
            plain = types.keys() >= {*op.input_names, *op.output_names}
            if op.type == "select_input" or (op.type in _FOLLOWED and not plain):
                op = _followed(op, types)
            elif op.type not in ("feed", "fetch"):
                _check_plain(op.input_names, types, self._source)
            ops.append(op)
        return ops

    def _control(self, desc: Any, place: Place, types: TensorTypes) -> FlowOp:
        """A block gives what it writes to the variables of the blocks around it."""
        attrs, kind = {attr.name: attr for attr in desc.attrs}, WHILE if desc.type == WHILE else IF
        conds = [n for slot in desc.inputs if slot.parameter[:4] == "Cond" for n in slot.arguments]
        number = attrs["sub_block"].block_idx if "sub_block" in attrs else -1
        scalar = kind == WHILE or getattr(attrs.get("is_scalar_condition"), "b", False)
        if number not in self._unread or len(conds) != 1 or not scalar:
            raise UsageError(f"{self._source}: {desc.type!r}, {place.op}, {UNFOLLOWED}")
        own, name = {var.name for var in self._unread[number].vars}, f"block {number}"
        types = {k: v for k, v in types.items() if k not in own} | _types(self._unread[number])
        ops = self.ops(number, name, types)
        gives = {each: each for op in ops for each in results_of(op) if each not in own}
        block = Block(name, needed(ops, [*gives]), gives, types)
        return control_op(desc.type, kind, place, conds[0], [block], {})


def _followed(op: OpConfig, types: TensorTypes) -> FlowOp:
    kind, slots = _FOLLOWED[op.type]
    inputs = {slots[slot]: names for slot, names in op.inputs.items()}
    outputs = {{"OutIndex": "out_index"}.get(k, k.lower()): v for k, v in op.outputs.items()}
    inputs |= {"array": outputs["out"]} if kind == "array_write" else {}
    kind += "_dense" * (kind == "slice_array" and outputs["out"][0] in types)
    return FlowOp(op.type, inputs, outputs, op.attrs, None, op.place, kind)


def _check_plain(names: Sequence[str], types: TensorTypes, source: Path) -> None:
    for name in names:
        if name not in types or not types[name][0]:
            raise UsageError(f"{source}: {name!r} is no plain tensor of a supported dtype")


def _types(block: Any) -> dict[str, tuple[str, tuple[int, ...]]]:
    return {var.name: _tensor_type(var) for var in block.vars if var.type.type == DENSE}


def _tensor_type(var: Any) -> tuple[str, tuple[int, ...]]:
    """The field's name differs between releases, so it is taken by its number."""
    tensor = next(value for field, value in var.type.ListFields() if field.number == 3).tensor
    return DTYPE_NAMES.get(tensor.data_type, ""), tuple(tensor.dims)


def _op(desc: Any, source: Path) -> OpConfig:
    attrs = {}
    for attr in desc.attrs:
        if attr.type in _BLOCKS:
            raise UsageError(f"{source}: {desc.type!r} {UNFOLLOWED}")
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
    if op.type not in ("feed", "fetch", "read_from_array") and is_unsafe(op):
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
