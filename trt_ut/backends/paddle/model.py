"""A case as a serialized Paddle program, built op by op so that Paddle 2.6 and 3 both take it."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...core.case import Arrays, Case
from ...core.program import Array, OpConfig
from ...core.safety import OUTSIDE_ATTRIBUTES, REFUSED
from ...core.schema import FieldError
from ...core.wiring import RUNNING_STATISTICS
from ..base import Model
from ..packages import CPU_REMEDY, require
from .attributes import ATTR_TYPES, exactly

# By number, because the names changed between releases.
DTYPE_CODES = {
    "bool": 0, "int16": 1, "int32": 2, "int64": 3, "float16": 4, "float32": 5, "float64": 6,
    "uint8": 20, "int8": 21,
}  # fmt: skip
DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}
DENSE, _FEED, _FETCH = 7, 9, 10


@cache
def framework() -> Any:
    return require("paddle.base.framework", CPU_REMEDY)


def op_proto(op_type: str) -> Any:
    holder = framework().OpProtoHolder.instance()
    if not holder.has_op_proto(op_type):
        raise ValueError(f"this Paddle has no op {op_type!r}")
    return holder.get_op_proto(op_type)


def widen(arrays: Arrays) -> dict[str, Array]:
    """The same tensors, with float16 as float32."""
    return {k: a.astype(np.float32) if a.dtype == np.float16 else a for k, a in arrays.items()}


def build_model(
    case: Case, *, single: bool, observed: Arrays | None = None
) -> tuple[Model, dict[str, str]]:
    """Serialize a case, and return its outputs' dtypes too.

    `single` declares float16 tensors as float32. `observed` holds tensors of a real run, which
    mend the dtypes that Paddle's static inference gets wrong or leaves at their default.
    """
    program, weights, dtypes, _ = _describe(case, single, observed)
    program._set_version()
    framework().core.save_op_version_info(program)
    program.flush()
    records = [(_record_header(weights[name]), weights[name]) for name in sorted(weights)]
    return Model(program.serialize_to_string(), records), {n: dtypes[n] for n in case.outputs}


class Inferred(NamedTuple):
    """An op of the float32 program, with what Paddle knows of its outputs before it runs."""

    desc: bytes
    shapes: dict[str, list[int]]  # with -1 for a size that is not known
    dtypes: dict[str, str]


def inferred(case: Case) -> list[Inferred]:
    return _describe(case, True, None)[3]


def with_exact_attributes(case: Case) -> Case:
    """Each as its declared type. Raises `FieldError` for a value that the type cannot hold."""
    ops = []
    for index, op in enumerate(case.ops):
        attrs = dict(op.attrs)
        for attr in op_proto(op.type).attrs:
            if attr.name in attrs and (kind := ATTR_TYPES.get(attr.type)):
                try:
                    attrs[attr.name] = exactly(value := attrs[attr.name], kind)
                except (ValueError, TypeError, OverflowError):
                    wanted = f"a list of {kind.element}" if kind.is_list else kind.element
                    problem = f"{op.type} takes {wanted}, which cannot be {value!r}"
                    raise FieldError(f"ops[{index}].attrs.{attr.name}", problem) from None
        ops.append(replace(op, attrs=attrs))
    return replace(case, ops=ops)


def _describe(
    case: Case, single: bool, observed: Arrays | None
) -> tuple[Any, Arrays, dict[str, str], list[Inferred]]:
    """The program, its weights, the dtypes of its tensors, and its ops."""
    core = framework().core
    program = core.ProgramDesc()
    block = program.block(0)

    def declare(name: str, kind: int = DENSE, dtype: str | None = None, shape: Any = None) -> Any:
        var = block.var(name.encode())
        var.set_type(core.VarDesc.VarType(kind))
        var.set_persistable(kind != DENSE)
        if dtype:
            var.set_dtype(core.VarDesc.VarType(DTYPE_CODES[dtype]))
        if shape is not None:
            var.set_shape(list(shape))
        return var

    def link(op_type: str, source: str, target: str, column: int) -> None:
        desc = block.append_op()
        desc.set_type(op_type)
        desc.set_input("X", [source])
        desc.set_output("Out", [target])
        desc._set_attr("col", column)

    declare("feed", _FEED)
    declare("fetch", _FETCH)
    inputs = widen(case.feeds[0]) if single else case.feeds[0]
    for column, (name, array) in enumerate(inputs.items()):
        var = declare(name, dtype=array.dtype.name, shape=case.input_shapes[name])
        var.set_need_check_feed(True)
        var.set_lod_level(len(case.lod.get(name, ())))
        link("feed", "feed", name, column)
    # Paddle cannot load an empty parameter file.
    weights = (widen(case.weights) if single else case.weights) or {
        "trt_ut_unused": np.ones(1, np.float32)
    }
    for name, array in weights.items():
        declare(name, dtype=array.dtype.name, shape=array.shape).set_persistable(True)

    given = {name: array.dtype.name for name, array in {**inputs, **weights}.items()}
    dtypes, ops = dict(given), []
    for index, op in enumerate(case.ops):
        outputs = _all_outputs(op, index)
        names = [name for each in outputs.values() for name in each]
        computed = [name for name in names if name not in given]
        half = any(dtypes.get(name) == "float16" for name in op.input_names)
        for name in computed:
            if name not in dtypes:
                declare(name, dtype="float16" if half else "float32")
        desc = _append_op(block, op, outputs)
        for name in computed:
            var = block.find_var(name.encode())
            dtype = case.output_dtypes.get(name, DTYPE_NAMES.get(int(var.dtype()), "float32"))
            if observed and name in observed and {dtype, observed[name].dtype.name} != _HALVED:
                dtype = observed[name].dtype.name
            # A cast makes half of any input, and PIR believes what is declared.
            widened = single and (op.type != "cast" or name in case.outputs)
            dtypes[name] = "float32" if widened and dtype == "float16" else dtype
            var.set_dtype(core.VarDesc.VarType(DTYPE_CODES[dtypes[name]]))
        shapes = {name: block.find_var(name.encode()).shape() for name in names}
        ops.append(Inferred(desc.serialize_to_string(), shapes, {n: dtypes[n] for n in names}))
    for column, name in enumerate(case.outputs):
        link("fetch", name, "fetch", column)
    return program, weights, dtypes, ops


_HALVED = {"float16", "float32"}


def _all_outputs(op: OpConfig, index: int) -> dict[str, list[str]]:
    """The op's outputs, with a scratch tensor in each slot that Paddle needs and nobody reads."""
    outputs = dict(op.outputs)
    for slot in op_proto(op.type).outputs:
        if not slot.duplicable and (not slot.dispensable or slot.name == "XShape"):
            shared = op.inputs.get(RUNNING_STATISTICS.get(slot.name, ""))
            outputs.setdefault(slot.name, shared or [f"trt_ut_{slot.name.lower()}_{index}"])
    return outputs


def _append_op(block: Any, op: OpConfig, outputs: Mapping[str, list[str]]) -> Any:
    proto = op_proto(op.type)
    types = {attr.name: attr.type for attr in proto.attrs}
    # lookup_table's `epmap` serves distributed training only, and a case may not set it.
    if OUTSIDE_ATTRIBUTES.intersection(op.attrs if op.type == "lookup_table" else types):
        raise ValueError(f"{op.type!r} {REFUSED}")
    desc = block.append_op()
    desc.set_type(op.type)
    # Exported models list every slot, and converters rely on it.
    for slot in proto.inputs:
        desc.set_input(slot.name, [])
    for name, names in op.inputs.items():
        desc.set_input(name, names)
    for name, names in outputs.items():
        desc.set_output(name, names)
    for name, value in op.attrs.items():
        try:
            _set_attribute(desc, proto, name, value, types.get(name))
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(f"attribute {name!r} of {op.type} cannot be {value!r}") from None
    desc.check_attrs()
    _check_broadcast(block, op)
    desc.infer_var_type(block)
    desc.infer_shape(block)
    return desc


def _check_broadcast(block: Any, op: OpConfig) -> None:
    """Paddle's own inference does not, and writes out of bounds."""
    if op.type.startswith("elementwise_") and (axis := op.attrs.get("axis", -1)) > 0:
        ranks = sorted(len(block.find_var(name.encode()).shape()) for name in op.input_names)
        if ranks[0] and axis + ranks[0] > ranks[-1]:
            raise ValueError(f"{op.type}'s smaller operand at axis {axis} runs past the last dim")


def _set_attribute(desc: Any, proto: Any, name: str, value: Any, code: int | None) -> None:
    if code in ATTR_TYPES:
        getattr(desc, ATTR_TYPES[code].setter, desc._set_attr)(name, value)
    elif code is None:
        desc._set_attr(name, value)
    else:
        value = np.asarray(value, float).tolist() if np.asarray(value).dtype.kind == "U" else value
        scalar = framework().canonicalize_attrs({name: value}, proto)[name]
        setter = desc._set_scalars_attr if isinstance(scalar, list) else desc._set_scalar_attr
        setter(name, scalar)


def _record_header(array: Array) -> bytes:
    messages = require("paddle.base.proto.framework_pb2", CPU_REMEDY)
    desc = messages.VarType.TensorDesc(data_type=DTYPE_CODES[array.dtype.name], dims=array.shape)
    header: bytes = desc.SerializeToString()
    return struct.pack("<IQIi", 0, 0, 0, len(header)) + header
