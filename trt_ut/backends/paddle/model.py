"""A case as a serialized Paddle program, built op by op so that Paddle 2.6 and 3 both take it."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core.case import Arrays, Case
from ...core.program import Array, OpConfig
from ...core.safety import OUTSIDE_ATTRIBUTES, REFUSED
from ...core.schema import FieldError
from ...core.wiring import RUNNING_STATISTICS
from ..base import Model
from ..packages import CPU_REMEDY, Package
from .attributes import ATTR_TYPES, exactly

paddle = Package("paddle", CPU_REMEDY)
core = Package("paddle.base.core", CPU_REMEDY)
framework_pb2 = Package("paddle.base.proto.framework_pb2", CPU_REMEDY)

# By number, because the names changed between releases.
DTYPE_CODES = {
    "bool": 0, "int16": 1, "int32": 2, "int64": 3, "float16": 4, "float32": 5, "float64": 6,
    "uint8": 20, "int8": 21,
}  # fmt: skip
DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}
DENSE, _FEED, _FETCH = 7, 9, 10
_Slots = Mapping[str, list[str]]


def op_proto(op_type: str) -> Any:
    holder = paddle.base.framework.OpProtoHolder.instance()
    if not holder.has_op_proto(op_type):
        raise ValueError(f"this Paddle has no op {op_type!r}")
    return holder.get_op_proto(op_type)


def widen(arrays: Arrays) -> dict[str, Array]:
    """The same tensors, with float16 as float32."""
    return {k: a.astype(np.float32) if a.dtype == np.float16 else a for k, a in arrays.items()}


def build_model(
    case: Case, *, single: bool, observed: Mapping[str, str] | None = None
) -> tuple[Model, dict[str, str]]:
    """Serialize a case, and return its outputs' dtypes too. An op that is unsafe is refused."""
    model, dtypes = serialize(case, single, observed or {}, _check_op)
    return model, {name: dtypes[name] for name in case.outputs}


def serialize(
    case: Case,
    single: bool,
    observed: Mapping[str, str],
    check_op: Callable[[Any, OpConfig], None] | None = None,
) -> tuple[Model, dict[str, str]]:
    """The model, and the dtypes of its tensors. `single` declares float16 tensors as float32.

    `observed` holds dtypes from a real run, which mend those that Paddle infers wrongly.
    """
    program, weights, dtypes = _new_program(case, single)
    block = program.block(0)
    for index, op in enumerate(case.ops):
        if check_op:
            check_op(block, op)
        _add_op(block, case, index, dtypes, single, observed)
    for column, name in enumerate(case.outputs):
        _append(block, "fetch", {"X": [name]}, {"Out": ["fetch"]})._set_attr("col", column)
    program._set_version()
    core.save_op_version_info(program)
    program.flush()
    return Model(program.serialize_to_string(), parameter_records(weights)), dtypes


class Inferred(NamedTuple):
    """An op of the float32 program, with what Paddle knows of its outputs before it runs."""

    desc: bytes
    shapes: dict[str, list[int]]  # with -1 for a size that is not known
    dtypes: dict[str, str]


def inferred(case: Case) -> list[Inferred]:
    program, _, dtypes = _new_program(case, single=True)
    block, ops = program.block(0), []
    for index, op in enumerate(case.ops):
        _check_op(block, op)
        desc, names = _add_op(block, case, index, dtypes, single=True, observed={})
        shapes = {name: block.find_var(name.encode()).shape() for name in names}
        ops.append(Inferred(desc.serialize_to_string(), shapes, {n: dtypes[n] for n in names}))
    return ops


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


def _new_program(case: Case, single: bool) -> tuple[Any, Arrays, dict[str, str]]:
    """A program that has the inputs and the weights so far, those weights, and the dtypes."""
    program = core.ProgramDesc()
    block = program.block(0)
    _declare(block, "feed", kind=_FEED)
    _declare(block, "fetch", kind=_FETCH)
    inputs = widen(case.feeds[0]) if single else case.feeds[0]
    for column, (name, array) in enumerate(inputs.items()):
        var = _declare(block, name, array.dtype.name, case.input_shapes[name])
        var.set_need_check_feed(True)
        var.set_lod_level(len(case.lod.get(name, ())))
        _append(block, "feed", {"X": ["feed"]}, {"Out": [name]})._set_attr("col", column)
    # Paddle cannot load an empty parameter file.
    weights = case.weights or {"trt_ut_unused": np.ones(1, np.float32)}
    weights = widen(weights) if single else weights
    for name, array in weights.items():
        _declare(block, name, array.dtype.name, array.shape).set_persistable(True)
    return program, weights, {name: a.dtype.name for name, a in {**inputs, **weights}.items()}


def _add_op(
    block: Any,
    case: Case,
    index: int,
    dtypes: dict[str, str],
    single: bool,
    observed: Mapping[str, str],
) -> tuple[Any, list[str]]:
    """Returns the op's description and its outputs' names, and adds their dtypes to `dtypes`."""
    op = case.ops[index]
    proto, outputs = op_proto(op.type), _all_outputs(op, index)
    names = [name for each in outputs.values() for name in each]
    computed = [name for name in names if name not in case.feeds[0] and name not in case.weights]
    half = any(dtypes.get(name) == "float16" for each in op.inputs.values() for name in each)
    for name in computed:
        if name not in dtypes:
            _declare(block, name, "float16" if half else "float32")
    # Exported models list every slot, and converters rely on it.
    desc = _append(block, op.type, {slot.name: [] for slot in proto.inputs} | op.inputs, outputs)
    _set_attributes(desc, proto, op)
    desc.check_attrs()
    desc.infer_var_type(block)
    desc.infer_shape(block)
    for name in computed:
        var = block.find_var(name.encode())
        dtype = case.output_dtypes.get(name, DTYPE_NAMES.get(int(var.dtype()), "float32"))
        if name in observed and {dtype, observed[name]} != {"float16", "float32"}:
            dtype = observed[name]
        # A cast makes half of any input, and PIR believes what is declared.
        widened = single and (op.type != "cast" or name in case.outputs)
        dtypes[name] = "float32" if widened and dtype == "float16" else dtype
        var.set_dtype(core.VarDesc.VarType(DTYPE_CODES[dtypes[name]]))
    return desc, names


def _declare(block: Any, name: str, dtype: str = "", shape: Any = None, kind: int = DENSE) -> Any:
    var = block.var(name.encode())
    var.set_type(core.VarDesc.VarType(kind))
    var.set_persistable(kind != DENSE)
    if dtype:
        var.set_dtype(core.VarDesc.VarType(DTYPE_CODES[dtype]))
    if shape is not None:
        var.set_shape(list(shape))
    return var


def _all_outputs(op: OpConfig, index: int) -> dict[str, list[str]]:
    """The op's outputs, with a scratch tensor in each slot that Paddle needs and nobody reads."""
    outputs = dict(op.outputs)
    for slot in op_proto(op.type).outputs:
        if not slot.duplicable and (not slot.dispensable or slot.name == "XShape"):
            shared = op.inputs.get(RUNNING_STATISTICS.get(slot.name, ""))
            outputs.setdefault(slot.name, shared or [f"trt_ut_{slot.name.lower()}_{index}"])
    return outputs


def _append(block: Any, op_type: str, inputs: _Slots, outputs: _Slots) -> Any:
    desc = block.append_op()
    desc.set_type(op_type)
    for slot, names in inputs.items():
        desc.set_input(slot, names)
    for slot, names in outputs.items():
        desc.set_output(slot, names)
    return desc


def _check_op(block: Any, op: OpConfig) -> None:
    declared = [attr.name for attr in op_proto(op.type).attrs]
    # lookup_table's `epmap` serves distributed training only, and a case may not set it.
    if OUTSIDE_ATTRIBUTES.intersection(op.attrs if op.type == "lookup_table" else declared):
        raise ValueError(f"{op.type!r} {REFUSED}")
    # Paddle's own inference does not check a broadcast, and writes out of bounds.
    if op.type.startswith("elementwise_") and (axis := op.attrs.get("axis", -1)) > 0:
        ranks = sorted(len(block.find_var(name.encode()).shape()) for name in op.input_names)
        if ranks[0] and axis + ranks[0] > ranks[-1]:
            raise ValueError(f"{op.type}'s smaller operand at axis {axis} runs past the last dim")


def _set_attributes(desc: Any, proto: Any, op: OpConfig) -> None:
    codes = {attr.name: attr.type for attr in proto.attrs}
    for name, value in op.attrs.items():
        try:
            _set_attribute(desc, proto, name, value, codes.get(name))
        except (TypeError, ValueError, RuntimeError):
            raise ValueError(f"attribute {name!r} of {op.type} cannot be {value!r}") from None


def _set_attribute(desc: Any, proto: Any, name: str, value: Any, code: int | None) -> None:
    if code in ATTR_TYPES:
        kind = ATTR_TYPES[code]
        getattr(desc, kind.setter, desc._set_attr)(name, np.array(value, kind.element).tolist())
    elif code is None:
        desc._set_attr(name, value)
    else:
        value = np.asarray(value, float).tolist() if np.asarray(value).dtype.kind == "U" else value
        scalar = paddle.base.framework.canonicalize_attrs({name: value}, proto)[name]
        setter = desc._set_scalars_attr if isinstance(scalar, list) else desc._set_scalar_attr
        setter(name, scalar)


def parameter_records(weights: Arrays) -> list[tuple[bytes, Array]]:
    return [(_record_header(weights[name]), weights[name]) for name in sorted(weights)]


def _record_header(array: Array) -> bytes:
    code = DTYPE_CODES[array.dtype.name]
    desc = framework_pb2.VarType.TensorDesc(data_type=code, dims=array.shape)
    header: bytes = desc.SerializeToString()
    return struct.pack("<IQIi", 0, 0, 0, len(header)) + header
