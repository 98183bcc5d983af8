"""A case of PIR ops as the JSON that Paddle 3 saves, and that JSON as a program."""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....core.case import Arrays, Case
from ....core.program import Array, OpConfig, Signature, TensorType
from ..model import core, paddle

Node = dict[str, Any]

TYPE_NAMES = {
    "bool": "0.t_bool", "int8": "0.t_i8", "uint8": "0.t_ui8", "int16": "0.t_i16",
    "int32": "0.t_i32", "int64": "0.t_i64", "float16": "0.t_f16", "float32": "0.t_f32",
    "float64": "0.t_f64",
}  # fmt: skip
#: The kinds of attribute that a case can hold. Each may also be that of a list's items.
ATTRIBUTE_NAMES = {
    "bool": "0.a_bool", "int32": "0.a_i32", "int64": "0.a_i64", "float32": "0.a_f32",
    "float64": "0.a_f64", "string": "0.a_str", "dtype": "1.a_dtype", "place": "1.a_place",
    "sizes": "1.a_intarray", "scalar": "1.a_scalar",
}  # fmt: skip
NOT_FINITE = {"nan": "NaN", "inf": "INF", "-inf": "-INF"}
CPU_PLACE = [1, 0, ""]
_NO_VALUE = 0
_PERSISTABLE = [1, 1, 0]  # and without a gradient, and not trainable


class NoPirError(Exception):
    """This Paddle cannot load a PIR program."""


def load_program(text: bytes) -> Any:
    """Nothing in it is run."""
    if not hasattr(core, "deserialize_pir_program"):
        raise NoPirError(f"Paddle {paddle.__version__} reads no PIR: install Paddle 3")
    core.pir.register_paddle_dialect()
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        file.write(text)
        file.flush()
        core.deserialize_pir_program(file.name, program := paddle.pir.Program())
    return program


def fetched(program: Any) -> list[Any]:
    ops = program.global_block().ops
    return [op.operand_source(0) for op in ops if op.name() == "pd_op.fetch"]


def run_program(program: Any, feed: Arrays, scope: Any, executor: Any = None) -> list[Array]:
    """Natively, and by default on the CPU."""
    with paddle.pir_utils.IrGuard():
        executor = executor or paddle.static.Executor(paddle.CPUPlace())
        given = {name: np.asarray(array, order="C") for name, array in feed.items()}
        return list(executor.run(program, given, fetched(program), scope=scope))


def program_text(case: Case, shapes: Mapping[str, Sequence[int]], *, single: bool) -> bytes:
    """`shapes` has those of the computed tensors, and `single` makes float16 float32."""
    writer = Writer(single=single)
    for name, array in case.feeds[0].items():
        writer.add_input(name, (array.dtype.name, case.input_shapes[name]))
    for name, array in case.weights.items():
        writer.add_weight(name, (array.dtype.name, array.shape))
    for op in case.ops:
        writer.add_op(op, shapes)
    return writer.text(case.outputs)


def signature_of(op: OpConfig) -> Signature:
    assert op.signature, "a case is validated to have PIR ops only, or none"
    return op.signature


def result_types(op: OpConfig) -> dict[str, TensorType]:
    """As they were saved, by tensor."""
    return {
        name: each
        for result in signature_of(op).results
        for name, each in zip(op.outputs.get(result.slot, ()), result.tensors, strict=True)
    }


class Writer:
    def __init__(self, *, single: bool) -> None:
        self._single, self._version, self._count = single, 0, _NO_VALUE
        self._nodes: list[Node] = []
        self._values: dict[str, Node] = {}

    def add_input(self, name: str, tensor: TensorType) -> None:
        attributes = [
            ("name", "string", name),
            ("shape", "sizes", list(tensor[1])),
            ("dtype", "dtype", tensor[0]),
            ("place", "place", [0, 0, ""]),
        ]
        (self._values[name],) = self._add("1.data", [], [self._type(tensor)], attributes)

    def add_weight(self, name: str, tensor: TensorType) -> None:
        self._values[name] = value = self._value(self._type(tensor))
        self._nodes.append({"#": "p", "A": [0, 1, 1, name], "O": value, "OA": _PERSISTABLE})

    def add_op(self, op: OpConfig, shapes: Mapping[str, Sequence[int]]) -> None:
        signature, saved = signature_of(op), result_types(op)
        self._version = signature.version
        types = {n: self._type((dtype, shapes.get(n, own))) for n, (dtype, own) in saved.items()}
        slots = [(each, op.outputs.get(each.slot, [])) for each in signature.results]
        values = self._add(
            f"1.{op.type.removeprefix('pd_op.')}",
            [self._operand(op, slot, kind) for slot, kind in signature.operands],
            [
                _list_type([types[name] for name in names])
                if result.is_list
                else (types[names[0]] if names else {"#": "NULL"})
                for result, names in slots
            ],
            [(name, kind, op.attrs[name]) for name, kind in signature.attributes.items()],
        )
        for (result, names), value in zip(slots, values, strict=True):
            parts = self._add("0.split", [value], value["TT"]["D"]) if result.is_list else [value]
            self._values.update(zip(names, parts, strict=False))

    def text(self, outputs: Sequence[str]) -> bytes:
        for column, name in enumerate(outputs):
            attributes = [("name", "string", f"trt_ut_fetch_{column}"), ("col", "int32", column)]
            self._add("1.fetch", [self._values[name]], [self._values[name]["TT"]], attributes)
        block = {"#": "block_0", "args": [], "ops": self._nodes}
        head = {"magic": "pir", "trainable": True, "version": self._version}
        program = {"regions": [{"#": "region_0", "blocks": [block]}]}
        return json.dumps({"base_code": head, "program": program}).encode()

    def _operand(self, op: OpConfig, slot: str, kind: str) -> Node:
        if slot in op.attrs:
            return self._constant(*kind.split(), value=op.attrs[slot])
        values = [self._values[name] for name in op.inputs.get(slot, ())]
        if kind == "list":
            values = self._add("0.combine", values, [_list_type([each["TT"] for each in values])])
        return values[0] if values else {"%": _NO_VALUE}

    def _constant(self, op: str, dtype: str, *, value: Any) -> Node:
        """Converters look for the op that Paddle's own functions make of a number or a list."""
        attributes: list[tuple[str, str, Any]] = [
            ("dtype", "dtype", dtype),
            ("place", "place", CPU_PLACE),
        ]
        if op == "full":
            attributes += [("shape", "sizes", [1]), ("value", "float64", value)]
        else:
            attributes += [("value", "int64[]", value)]
        length = 1 if op == "full" else len(value)
        return self._add(f"1.{op}", [], [self._type((dtype, [length]))], attributes)[0]

    def _add(
        self,
        op: str,
        operands: Sequence[Node],
        types: Sequence[Node],
        attributes: Sequence[tuple[str, str, Any]] = (),
    ) -> list[Node]:
        results = [*map(self._value, types)]
        named = [{"N": name, "AT": self._attribute(kind, v)} for name, kind, v in attributes]
        read = [{"%": each["%"]} for each in operands]
        self._nodes.append({"#": op, "A": named, "I": read, "O": results, "OA": []})
        return results

    def _value(self, type_: Node) -> Node:
        self._count += 1
        return {"%": self._count, "TT": type_}

    def _dtype(self, dtype: str) -> str:
        return "float32" if self._single and dtype == "float16" else dtype

    def _type(self, tensor: TensorType) -> Node:
        element = {"#": TYPE_NAMES[self._dtype(tensor[0])]}
        return {"#": "0.t_dtensor", "D": [element, list(tensor[1]), "NCHW", [], 0]}

    def _attribute(self, kind: str, value: Any) -> Node:
        if kind.endswith("[]"):
            return {"#": "0.a_array", "D": [self._attribute(kind[:-2], item) for item in value]}
        kind, _, dtype = kind.partition(" ")
        if kind.startswith("float") and not math.isfinite(value := float(value)):
            return {"#": ATTRIBUTE_NAMES[kind], "VD": NOT_FINITE[str(value)]}
        value = self._dtype(value) if kind == "dtype" else value
        return {"#": ATTRIBUTE_NAMES[kind], "D": [dtype, value] if dtype else value}


def _list_type(types: Sequence[Node]) -> Node:
    return {"#": "0.t_vec", "D": list(types)}
