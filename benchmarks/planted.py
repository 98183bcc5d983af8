"""For `model_faults.py`: faulty passes, and what a fault does to a model's whole network.

Paddle's passes are compiled, so a fault in one is a step that spoils its result. Nothing here uses
the oracle, the walk or the reduction that the benchmark measures.
"""

import json
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from trt_ut.backends.base import BlockedError, DeclinedError
from trt_ut.backends.paddle.model import paddle
from trt_ut.backends.paddle.pir import plain_driver
from trt_ut.backends.paddle.pir.network import PirNetwork
from trt_ut.backends.paddle.pir.passes import run_passes
from trt_ut.core.conversion import Conversion
from trt_ut.core.options import Options
from trt_ut.network.data import UnsupportedError
from trt_ut.network.read import _settings

FOLDING, FUSING = "constant_folding_pass", "conv2d_add_fuse_pass"
FUSED = "pd_op.fused_conv2d_add_act"
SPOILS = {
    "reversed": lambda array: np.flip(array).copy(),
    "zeroed": np.zeros_like,
    "5% too large": lambda array: array * np.float32(1.05),
}


def made_by(translation, name):
    """The float tensors that a pass has left: the folded constants, or the fused biases."""
    ops = translation.program.global_block().ops
    if name == FUSING:
        ops = [op.operand_source(2).get_defining_op() for op in ops if op.name() == FUSED]
    for op in ops:
        key = {"builtin.parameter": "parameter_name", "builtin.constant": "value"}.get(op.name())
        if key and (name == FUSING or "constant_folding" in op.attrs()[key]):
            tensor = translation.scope.var(op.attrs()[key]).get_tensor()
            if np.array(tensor).dtype.kind == "f":
                yield tensor


def plant_in_passes(faults, seen=None):
    """Each is a pass, the shape of the tensors that it spoils, and how. `seen` gets all shapes."""

    def run(translation, names):
        for name in names:
            run_passes(translation, [name])
            for tensor in made_by(translation, name):
                if seen is not None:
                    seen.add((name, tuple(tensor.shape())))
                for how in (h for n, shape, h in faults if (n, [*shape]) == (name, tensor.shape())):
                    tensor.set(SPOILS[how](np.array(tensor)), paddle.CPUPlace())

    plain_driver.run_passes = run


class Planted(PirNetwork):
    """pir-network, with the faults of PLANTED in its passes."""

    _shares_bugs_of = ("pir-network", "pir-trt")

    def start(self):
        plant_in_passes(json.loads(os.environ["PLANTED"]))
        return super().start()


@dataclass
class Converted:
    """A model's parts, each converted whole. Ops go by their places."""

    outputs: list = field(default_factory=list)  # for the first feed
    error: str = ""
    refused: bool = False  # or the network cannot be evaluated
    lines: dict = field(default_factory=dict)  # that ran for each op
    layers: dict = field(default_factory=dict)  # that were added for it
    last: set = field(default_factory=set)  # the op that was being converted
    shapes: set = field(default_factory=set)  # of the tensors that each pass has left


def convert(source, faults, jobs):
    backend, result = PirNetwork(), Converted()
    backend._scan_options, backend._conversion = Options(paddle_source=source), Conversion()
    backend.start()
    plant_in_passes(faults, result.shapes)
    try:
        for job in jobs:
            translation = backend._translation(job)
            backend._whole_program = lambda _, translation=translation: translation
            _follow(backend._driver, _places(translation), result)
            result.outputs += backend._screen(job, Path()).run(job.case.feeds[0]).values()
    except Exception as error:
        result.error = repr(error)
        result.refused = isinstance(error, BlockedError | DeclinedError | UnsupportedError)
    return result


def _places(translation):
    """By the id of each op, and for a fused convolution by that of its filter."""
    case, found = translation.case, {}
    ops = [op for op in translation.body if op.name().startswith("pd_op.")]
    for index, own in reversed([*enumerate(case.ops)]):
        constants = sum(slot in own.attrs for slot, _ in own.signature.operands)
        op, ops = ops[-1], ops[: -1 - constants]
        assert op.name() == own.type
        found[op.id()] = {own.place}
        if own.type in ("pd_op.conv2d", "pd_op.depthwise_conv2d"):
            readers = case.wiring.readers.get(case.wiring.writes[index][0], ())
            fused = {case.ops[each].place for each in (index, *readers)}
            found["filter", op.operand_source(1).id] = fused
    return found


def _follow(driver, places, result):
    """Note each op's lines, and its layers in a form that no other op's layers change."""
    trt, first = sys.modules["tensorrt"], 0

    def convert_op(convert, network, op, operands):
        nonlocal first
        key = ("filter", op.operand_source(1).id) if op.name() == FUSED else op.id()
        result.last = places.get(key, set())
        made = type(driver)._convert_op(driver, convert, network, op, operands)
        given = [each.name for each in _flat(operands) if hasattr(each, "name")]

        def name(tensor):
            own = re.search(r"Layer\* (\d+)", tensor.name)
            if own and int(own[1]) >= first:
                return tensor.name.replace(own[0], str(int(own[1]) - first))
            return given.index(tensor.name) if tensor.name in given else None

        added = [name(each) for each in made or () if hasattr(each, "name")]
        for layer in map(network.get_layer, range(first, network.num_layers)):
            reads = [*map(layer.get_input, range(layer.num_inputs))]
            kind, settings = _settings(trt, layer, reads)
            values = (v.tobytes() if hasattr(v, "tobytes") else repr(v) for v in settings.values())
            added += [kind, hash((*values,)), *(each and name(each) for each in reads)]
        arcs, first = driver.reach._arcs, network.num_layers
        for place in result.last:
            result.layers[place] = added
            result.lines[place] = {(file, line) for file in arcs for _, line in arcs[file]}
        arcs.clear()
        return made

    driver._convert_op = convert_op


def _flat(operands):
    return [each for item in operands for each in (item if isinstance(item, list) else [item])]
