"""Reads a model in PIR's JSON. Nothing in it is run."""

from __future__ import annotations

import itertools
import json
import tempfile
from collections import ChainMap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ....core.blocks import (
    ON_ARRAYS,
    UNFOLLOWED,
    WHILE,
    Block,
    FlowOp,
    control_op,
    needed,
    outermost,
)
from ....core.errors import UsageError
from ....core.files import read_json_text
from ....core.program import Array, OpConfig, Place, Result, Signature, TensorType
from ....core.safety import REFUSED, is_unsafe
from ....core.saved import ModelFiles, SavedModel
from ..model import core
from ..parameters import read_weights
from .program import (
    ATTRIBUTE_NAMES,
    CPU_PLACE,
    NOT_FINITE,
    TYPE_NAMES,
    Node,
    load_program,
)

_DTYPES = {code: name for name, code in TYPE_NAMES.items()}
_KINDS = {code: name for name, code in ATTRIBUTE_NAMES.items()}
_FLOATS = {code: float(name) for name, code in NOT_FINITE.items()}
_DATA_SLOTS = ("x", "y", "input")  # a constant there stays an op of its own
_TENSOR_ARRAY = "1.t_dense_tensor_array"
_UNSAVED = ".dropout_state__non_persistable"  # of an RNN, and of no use in inference


def read_pir_model(files: ModelFiles) -> SavedModel:
    program = _loaded(files.program)
    try:
        reader = Reader(program, as_json(program))
    except UsageError as error:
        raise UsageError(f"{files.program}: {error}") from None
    outputs = reader.outputs
    if not (reader.inputs and outputs):
        raise UsageError(f"{files.program}: it has no input or no fetch. Give an inference model.")
    ops = needed(reader.ops, outputs)
    read = {name for op in ops for name in op.input_names}
    weights = read_weights(files, sorted(reader.stored), reader.stored) | reader.unsaved
    weights = {name: array for name, array in weights.items() if name in read}
    dtypes = {name: reader.types[name][0] for op in ops if op.signature for name in op.output_names}
    flow = outermost(ops, outputs, reader.types)
    return SavedModel(ops, reader.inputs, outputs, weights, dtypes, flow)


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
        self._names = ChainMap[int, list[str]]()  # the tensors in each value, by block
        self._lists: set[int] = set()
        self._constants: dict[int, tuple[str, Any]] = {}
        self._numbers = itertools.count()
        self._printed = 0  # Paddle numbers the results as it prints them
        self.ops: list[OpConfig] = []
        self.inputs: dict[str, tuple[str, tuple[int, ...]]] = {}
        self.stored: dict[str, tuple[str, tuple[int, ...]]] = {}
        self.unsaved: dict[str, Array] = {}
        self.types: dict[str, TensorType] = {}
        self._fetched: list[tuple[int, str]] = []
        self._add_all(program.global_block(), _blocks(document["program"])[0], "")
        self.outputs = list(dict.fromkeys(name for _, name in sorted(self._fetched)))

    def _add_all(self, block: Any, node: Node, name: str) -> None:
        for index, (op, own) in enumerate(zip(block.ops, node["ops"], strict=True)):
            scope = op.attrs()["struct_name"] if op.has_attr("struct_name") else ""
            place = Place(index, f"%{self._printed}", scope, name)
            self._printed += op.num_results()
            if op.name() in ("pd_op.if", "pd_op.while"):
                self._add_control(op, own, place)
                continue
            try:
                self._add(op, own, place)
            except UsageError as error:
                where = f", {place.op}," * bool(name)
                raise UsageError(f"{op.name()!r}{where} {error}") from None

    def _read(self, node: Node) -> list[str]:
        return [each for value in node.get("I", ()) for each in self._names.get(value["%"], ())]

    def _add(self, op: Any, node: Node, place: Place) -> None:
        name, results = op.name(), node["O"] if isinstance(node["O"], list) else [node["O"]]
        read = self._read(node)
        if name in ("builtin.parameter", "pd_op.data", "pd_op.feed"):
            own = op.attrs()["parameter_name" if name == "builtin.parameter" else "name"]
            dtype, shape = self.types[own] = _tensor(results[0]["TT"])
            if own.endswith(_UNSAVED) and not op.result(0).persistable:
                self.unsaved[own] = np.zeros((), dtype)
            else:
                stored = name == "builtin.parameter" or op.result(0).persistable
                (self.stored if stored else self.inputs)[own] = dtype, tuple(shape)
            self._names[results[0]["%"]] = [own]
        elif name == "pd_op.fetch":
            if read[0] not in self.types:
                raise UsageError("gives a tensor array. Stack or concatenate it in the model.")
            self._fetched.append((op.attrs()["col"], read[0]))
        elif name == "builtin.combine":
            self._names[results[0]["%"]] = read
            self._lists.add(results[0]["%"])
        elif name in ("builtin.split", "builtin.slice"):
            parts = read[op.attrs().get("index", 0) :]
            self._names.update((v["%"], [part]) for v, part in zip(results, parts, strict=False))
        elif name not in ("builtin.shadow_output", "cf.yield"):
            self._add_op(op, node, place)

    def _add_op(self, op: Any, node: Node, place: Place) -> None:
        if not op.name().startswith(("pd_op.", "cf.")):
            raise UsageError("is none of Paddle's own ops, and cannot be checked")
        bare = OpConfig(op.name(), {}, {}, dict.fromkeys(op.get_attr_names()))
        on_arrays = bare.plain_type in ON_ARRAYS  # which Paddle is never given
        if is_unsafe(bare) and not on_arrays:
            raise UsageError(REFUSED)
        if op.num_regions() or op.name().startswith(("cf.", "pd_op.select_")):
            raise UsageError(UNFOLLOWED)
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
        stem = f"{bare.plain_type}_{next(self._numbers)}"
        for slot, value in zip(op.get_output_names(), node["O"], strict=True):
            if on_arrays:
                outputs[slot] = [self._named(f"{stem}.{slot}", value["%"], value["TT"])]
                continue
            results.append(result := _result(slot, value["TT"]))
            count = len(result.tensors)
            if names := [f"{stem}.{slot}{n if result.is_list else ''}" for n in range(count)]:
                outputs[slot] = self._names[value["%"]] = names
                self.types.update(zip(names, result.tensors, strict=True))
            self._lists.update([value["%"]] * result.is_list)
        for new, old in _in_place(op).items():  # whatever reads its operand later gets the result
            if node["I"][old]["%"] in self._names:
                self._names[node["I"][old]["%"]] = self._names[node["O"][new]["%"]]
                self._constants.pop(node["I"][old]["%"], None)
        if not op.name().endswith("_") and (constant := _constant(bare.plain_type, attrs)):
            self._constants[node["O"][0]["%"]] = constant
        if on_arrays:
            self.ops.append(FlowOp(op.name(), inputs, outputs, attrs, None, place, bare.plain_type))
        elif any(name not in self.types for names in inputs.values() for name in names):
            raise UsageError("reads a tensor array in a way that cannot be followed")
        else:
            kinds = {name: kind for name, (kind, _) in typed.items()}
            signature = Signature(self._version, operands, results, kinds)
            self.ops.append(OpConfig(op.name(), inputs, outputs, attrs, signature, place))

    def _named(self, name: str, value: int, type_: Node) -> str:
        """A value that may be a tensor array."""
        self._names[value] = [name]
        if type_["#"] != _TENSOR_ARRAY:
            self.types[name] = _tensor(type_)
        return name

    def _add_control(self, op: Any, node: Node, place: Place) -> None:
        """A loop's variables and its results have the same names."""
        kind, read, nodes = op.name().removeprefix("pd_op."), self._read(node), _blocks(node)
        stem = f"{kind}_{next(self._numbers)}"
        given = [self._named(f"{stem}.out{n}", v["%"], v["TT"]) for n, v in enumerate(node["O"])]
        cond, starts, labels = read[0], {}, ["the true branch", "the false branch"]
        if kind == WHILE:
            for name, each in zip(given, nodes[0]["args"], strict=True):
                self._named(name, each["#"], each["TT"])
            given = [cond := f"{stem}.cond", *given]
            starts, labels = dict(zip(given, read, strict=True)), ["the body"]
            for value in _changed_in(op, node):  # an earlier op of the body then reads it changed
                self._constants.pop(value, None)
        blocks = [
            self._block(block, own, f"{label} of {place.op}", given)
            for block, own, label in zip(op.blocks(), nodes, labels, strict=False)
        ]
        self.ops.append(control_op(op.name(), kind, place, cond, blocks, starts))

    def _block(self, block: Any, node: Node, name: str, given: list[str]) -> Block:
        """What it changes in place goes back under the name that it has outside."""
        outer, names = self.ops, self._names
        self.ops, self._names = [], names.new_child()
        self._add_all(block, node, name)
        yielded = self._read(node["ops"][-1]) if given else []
        gives = dict(zip(given, yielded, strict=True))
        for value in [each for each in self._names.maps[0] if each in names]:
            gives[names[value][0]] = self._names[value][0]
            names[value] = names[value]  # so the block around it has changed the value too
        ops, self.ops, self._names = self.ops, outer, names
        return Block(name, needed(ops, [*gives.values()]), gives, self.types)


def _blocks(node: Node) -> list[Node]:
    return [block for region in node.get("regions", ()) for block in region["blocks"]]


def _in_place(op: Any) -> dict[int, int]:
    """By result, the operand that it overwrites. Inference leaves running statistics alone."""
    if op.name() == "pd_op.array_pop":
        return {0: 0}
    if not op.name().endswith("_") or op.name().endswith("batch_norm_"):
        return {}
    return dict(core.pir.get_op_inplace_info(op))


def _changed_in(op: Any, node: Node) -> Iterator[int]:
    """The values that an op, or one in its blocks, overwrites."""
    yield from (node["I"][old]["%"] for old in _in_place(op).values())
    for block, own in zip(op.blocks() if op.num_regions() else (), _blocks(node), strict=False):
        for pair in zip(block.ops, own["ops"], strict=True):
            yield from _changed_in(*pair)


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
