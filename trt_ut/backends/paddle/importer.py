"""Reads a saved inference model. Nothing in it is run, and no pickle is loaded."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...core.errors import UsageError
from ...core.program import Array, OpConfig
from ...core.safety import OUTSIDE_ATTRIBUTES, is_unsafe
from ...core.saved import MAX_BYTES, ModelFiles, SavedModel, mapped
from ..packages import CPU_REMEDY, require
from .model import DTYPE_NAMES, framework

_DENSE = 7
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
    for path in filter(None, (files.program, files.params)):
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path}: the file is over the limit of 4 GiB")
    try:
        block = messages.ProgramDesc.FromString(files.program.read_bytes()).blocks[0]
    except (require("google.protobuf.message", CPU_REMEDY).DecodeError, IndexError):
        raise UsageError(f"{files.program}: not a Paddle program, or a truncated one") from None
    edges: dict[str, dict[int, str]] = {"feed": {}, "fetch": {}}
    ops = []
    for desc in block.ops:
        op = _op(desc, files.program)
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
    dense = {var.name: var for var in block.vars if var.type.type == _DENSE}
    types = {name: _tensor_type(var) for name, var in dense.items()}
    stored = sorted(name for name, var in dense.items() if var.persistable and name not in inputs)
    read = {name for op in ops for name in op.input_names}
    for name in sorted(read.union(inputs)):
        if name not in types or not types[name][0]:
            raise UsageError(f"{files.program}: {name!r} is no plain tensor of a supported dtype")
    weights = _weights(files, stored, types, messages)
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
                "Save the part before, inside or after it as a model of its own."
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
        raise UsageError(
            f"{source}: {op.type!r} is refused: it can reach files, the network or Python"
        )
    if not framework().OpProtoHolder.instance().has_op_proto(op.type):
        raise UsageError(f"{source}: this Paddle has no op {op.type!r}. Use the one that saved it.")
    return op


def _plain(value: Any) -> Any:
    if isinstance(value, bool | int | float | str):
        return value
    if hasattr(value, "ListFields"):  # a scalar of any dtype: its type, and then its value
        return value.ListFields()[-1][1]
    return [_plain(item) for item in value]


def _weights(
    files: ModelFiles,
    names: Sequence[str],
    types: Mapping[str, tuple[str, tuple[int, ...]]],
    messages: Any,
) -> dict[str, Array]:
    """One file holds them all in name order, or each has a file of its name."""
    folder = files.program.parent
    held = {files.params: names} if files.params else {folder / name: [name] for name in names}
    weights = {}
    for path, own in held.items():
        if (
            not path.is_file()
            or folder not in path.parents
            or ".." in path.relative_to(folder).parts
        ):
            wanted = f"{files.program.stem}.pdiparams" if files.program.suffix else "__params__"
            raise UsageError(f"{files.program}: its weights are missing. Put {wanted} beside it.")
        with path.open("rb") as file:
            for name in own:
                weights[name] = _record(file, path, name, types[name], messages)
            if file.read(1):
                raise UsageError(f"{path}: it holds more than this program's weights. {_ITS_OWN}")
    return weights


_ITS_OWN = "Give the parameter file that was saved with the program."


def _record(
    file: BinaryIO, path: Path, name: str, wanted: tuple[str, tuple[int, ...]], messages: Any
) -> Array:
    """A version, no level of detail, a version, the length of the type, the type, the bytes."""
    dtype, shape = wanted
    cut_off = UsageError(f"{path}: it is truncated, at the weight {name!r}. Copy it again in full.")
    if len(head := file.read(20)) < 20:
        raise cut_off
    *versions, length = struct.unpack("<IQII", head)
    if any(versions) or length > 256:
        raise UsageError(f"{path}: not an inference model's parameter file. {_ITS_OWN}")
    if len(header := file.read(length)) < length:
        raise cut_off
    desc = messages.VarType.TensorDesc.FromString(header)
    if (DTYPE_NAMES.get(desc.data_type), math.prod(desc.dims)) != (dtype, math.prod(shape)):
        raise UsageError(f"{path}: {name!r} is not the program's {dtype} {list(shape)}. {_ITS_OWN}")
    start = file.tell()
    if file.seek(math.prod(shape) * np.dtype(dtype).itemsize, 1) > path.stat().st_size:
        raise cut_off
    return mapped(str(path), start, dtype, tuple(desc.dims))
