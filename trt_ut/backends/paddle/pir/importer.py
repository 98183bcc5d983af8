"""Reads a model in PIR's JSON. Nothing in it is run."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

from ....core.errors import UsageError
from ....core.files import read_json_text
from ....core.program import OpConfig, Place, Result, Signature
from ....core.safety import REFUSED, is_unsafe
from ....core.saved import FOR_CONTROL_FLOW, ModelFiles, SavedModel
from ....core.wiring import Wiring
from ..model import core
from ..parameters import read_weights
from .program import (
    ATTRIBUTE_NAMES,
    CPU_PLACE,
    NOT_FINITE,
    TYPE_NAMES,
    Node,
    load_program,
    result_types,
)

_DTYPES = {code: name for name, code in TYPE_NAMES.items()}
_KINDS = {code: name for name, code in ATTRIBUTE_NAMES.items()}
_FLOATS = {code: float(name) for name, code in NOT_FINITE.items()}
_DATA_SLOTS = ("x", "y", "input")  # a constant there stays an op of its own


def read_pir_model(files: ModelFiles) -> SavedModel:
    program = _loaded(files.program)
    try:
        reader = Reader(program, as_json(program))
    except UsageError as error:
        raise UsageError(f"{files.program}: {error}") from None
    outputs = reader.outputs
    if not (reader.inputs and outputs):
        raise UsageError(f"{files.program}: it has no input or no fetch. Give an inference model.")
    wiring = Wiring(reader.ops, outputs)
    ops = [reader.ops[index] for index in wiring.needed_for(wiring.fetched, range(len(reader.ops)))]
    read = {name for op in ops for name in op.input_names}
    weights = read_weights(files, sorted(reader.stored), reader.stored)
    weights = {name: array for name, array in weights.items() if name in read}
    dtypes = {name: dtype for op in ops for name, (dtype, _) in result_types(op).items()}
    return SavedModel(ops, reader.inputs, outputs, weights, dtypes)


def _loaded(path: Path) -> Any:
    try:
        return load_program(read_json_text(path).encode())
    except (ValueError, RuntimeError, IndexError, TypeError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UsageError(
            f"{path}: truncated, or not a program that this Paddle reads: {cause}. "
            "Copy it again, or use the Paddle that saved it."
        ) from None


def as_json(program: Any) -> str:
    """As this Paddle writes it, whichever release saved it."""
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        core.serialize_pir_program(program, file.name, True, False, False)
        return Path(file.name).read_text("utf-8")


class Reader:
    """Lists, and the constants that stand for attributes, become part of the ops that use them."""

    def __init__(self, program: Any, text: str) -> None:
        """`text` is the program's JSON."""
        document = json.loads(text)
        self._version = document["base_code"]["version"]
        self._names: dict[int, list[str]] = {}  # the tensors in each value
        self._lists: set[int] = set()
        self._constants: dict[int, tuple[str, Any]] = {}
        self.ops: list[OpConfig] = []
        self.inputs: dict[str, tuple[str, tuple[int, ...]]] = {}
        self.stored: dict[str, tuple[str, tuple[int, ...]]] = {}
        self._fetched: list[tuple[int, str]] = []
        nodes = document["program"]["regions"][0]["blocks"][0]["ops"]
        printed = 0  # Paddle numbers the results as it prints them
        for index, (op, node) in enumerate(zip(program.global_block().ops, nodes, strict=True)):
            scope = op.attrs()["struct_name"] if op.has_attr("struct_name") else ""
            place = Place(index, f"%{printed}", scope)
            printed += op.num_results()
            try:
                self._add(op, node, place)
            except UsageError as error:
                raise UsageError(f"{op.name()!r} {error}") from None
        self.outputs = list(dict.fromkeys(name for _, name in sorted(self._fetched)))

    def _add(self, op: Any, node: Node, place: Place) -> None:
        name, results = op.name(), node["O"] if isinstance(node["O"], list) else [node["O"]]
        read = [each for value in node.get("I", ()) for each in self._names.get(value["%"], ())]
        if op.num_regions():
            raise UsageError(f"is control flow, which cannot be checked. {FOR_CONTROL_FLOW}")
        if name in ("builtin.parameter", "pd_op.data", "pd_op.feed"):
            own = op.attrs()["parameter_name" if name == "builtin.parameter" else "name"]
            dtype, shape = _tensor(results[0]["TT"])
            stored = name == "builtin.parameter" or op.result(0).persistable
            (self.stored if stored else self.inputs)[own] = dtype, tuple(shape)
            self._names[results[0]["%"]] = [own]
        elif name == "pd_op.fetch":
            self._fetched.append((op.attrs()["col"], read[0]))
        elif name == "builtin.combine":
            self._names[results[0]["%"]] = read
            self._lists.add(results[0]["%"])
        elif name in ("builtin.split", "builtin.slice"):
            parts = read[op.attrs().get("index", 0) :]
            self._names.update((v["%"], [part]) for v, part in zip(results, parts, strict=False))
        elif name != "builtin.shadow_output":
            self._add_op(op, node, place)

    def _add_op(self, op: Any, node: Node, place: Place) -> None:
        if not op.name().startswith("pd_op."):
            raise UsageError("is none of Paddle's own ops, and cannot be checked")
        if is_unsafe(bare := OpConfig(op.name(), {}, {}, dict.fromkeys(op.get_attr_names()))):
            raise UsageError(REFUSED)
        own = bare.attrs.keys() - {"struct_name"}
        typed = {a["N"]: _attribute(a["AT"]) for a in node["A"] if a["N"] in own}
        attrs = {name: value for name, (_, value) in typed.items()}
        inputs, outputs, operands, results = {}, {}, [], []
        for slot, value in zip(op.get_input_names(), (v["%"] for v in node["I"]), strict=True):
            kind = "list" if value in self._lists else "tensor"
            if value in self._constants and slot not in _DATA_SLOTS:
                kind, attrs[slot] = self._constants[value]
            elif value in self._names:
                inputs[slot] = self._names[value]
            operands.append((slot, kind))
        for slot, value in zip(op.get_output_names(), node["O"], strict=True):
            results.append(result := _result(slot, value["TT"]))
            stem = f"{bare.plain_type}_{len(self.ops)}.{slot}"
            names = [f"{stem}{n if result.is_list else ''}" for n in range(len(result.tensors))]
            if names:
                outputs[slot] = self._names[value["%"]] = names
            self._lists.update([value["%"]] * result.is_list)
        if op.name().endswith("_"):  # whatever reads its operand later gets the result
            for new, old in core.pir.get_op_inplace_info(op).items():
                if node["I"][old]["%"] in self._names:
                    self._names[node["I"][old]["%"]] = self._names[node["O"][new]["%"]]
                    self._constants.pop(node["I"][old]["%"], None)
        elif constant := _constant(bare.plain_type, attrs):
            self._constants[node["O"][0]["%"]] = constant
        kinds = {name: kind for name, (kind, _) in typed.items()}
        signature = Signature(self._version, operands, results, kinds)
        self.ops.append(OpConfig(op.name(), inputs, outputs, attrs, signature, place))


def _constant(op: str, attrs: dict[str, Any]) -> tuple[str, Any] | None:
    if op == "full_int_array":
        return f"{op} {attrs['dtype']}", attrs["value"]
    if op == "full" and (attrs["shape"], attrs["place"]) == ([1], CPU_PLACE):
        whole = attrs["dtype"].startswith("int")
        return f"{op} {attrs['dtype']}", int(attrs["value"]) if whole else attrs["value"]
    return None


def _result(slot: str, type_: Node) -> Result:
    if type_["#"] == "0.t_vec":
        return Result(slot, [*map(_tensor, type_["D"])], is_list=True)
    return Result(slot, [] if type_["#"] == "NULL" else [_tensor(type_)])


def _tensor(type_: Node) -> tuple[str, list[int]]:
    if type_["#"] != "0.t_dtensor" or type_["D"][0]["#"] not in _DTYPES:
        raise UsageError("gives no plain tensor of a supported dtype")
    return _DTYPES[type_["D"][0]["#"]], type_["D"][1]


def _attribute(node: Node) -> tuple[str, Any]:
    """Its kind and its value."""
    if node["#"] == "0.a_array":
        items = [*map(_attribute, node["D"])]
        return f"{items[0][0] if items else 'int32'}[]", [value for _, value in items]
    if node["#"] not in _KINDS:
        raise UsageError(f"has an attribute of the type {node['#']}, which a case cannot hold")
    if (kind := _KINDS[node["#"]]) == "scalar":
        return f"{kind} {node['D'][0]}", node["D"][1]
    return kind, _FLOATS[node["VD"]] if "VD" in node else node["D"]
