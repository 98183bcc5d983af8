"""A case as a PIR program. One of the older ops goes through Paddle's translator."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....core.case import Arrays, Case
from ...base import DeclinedError, Job
from ..model import core, paddle, widen
from .program import fetched, load_program, run_program

_INPUTS = ("pd_op.feed", "pd_op.data")
_CONSTANTS = ("builtin.parameter", "builtin.constant")
_EDGES = (*_INPUTS, "pd_op.fetch", *_CONSTANTS, "builtin.shadow_output")
_INT_ARRAYS = ("axis", "ends", "repeat_times", "shape", "shifts", "starts", "strides")


class TranslationError(Exception):
    """The fault lies before any converter."""


class Translation:
    """With `single`, the program has float32 for float16, so that the CPU can run it."""

    def __init__(self, job: Job, *, single: bool) -> None:
        self.case: Case = job.case
        if job.case.lod:
            raise DeclinedError("PIR's converters take no level of detail", excused=True)
        text = (job.single if single else job.model).program
        self.program = load_program(text) if job.case.is_pir else _translated(text)
        self.scope = core.Scope()
        for name, array in (widen(job.case.weights) if single else job.case.weights).items():
            self.scope.var(name).get_tensor().set(array, paddle.CPUPlace())
        self._split_lists()
        if not job.case.is_pir:
            self._unwrap_int_arrays()
        ops = self.program.global_block().ops
        self.inputs = {op.attrs()["name"]: op.result(0) for op in ops if op.name() in _INPUTS}

    @property
    def body(self) -> list[Any]:
        """The ops between the inputs and weights, and the outputs."""
        return [op for op in self.program.global_block().ops if op.name() not in _EDGES]

    @property
    def op_names(self) -> list[str]:
        """Of the ops that compute."""
        return [op.name() for op in self.body if op.name().startswith("pd_op.")]

    @property
    def outputs(self) -> list[Any]:
        """In the order of the case's."""
        return fetched(self.program)

    @contextlib.contextmanager
    def editing(self) -> Iterator[Any]:
        """Gives the module that adds ops."""
        with paddle.pir_utils.IrGuard(), paddle.pir.core.program_guard(self.program):
            yield core.pir

    def _split_lists(self) -> None:
        """The translator takes a list apart item by item, but conversion knows only a split."""
        block, splits = self.program.global_block(), {}
        for op in [op for op in block.ops if op.name() == "builtin.slice"]:
            source = op.operand_source(0)
            if source.id not in splits:
                with self.editing() as pir:
                    pir.set_insertion_point_after(source.get_defining_op())
                    splits[source.id] = pir.ops.builtin_split(source)
            op.result(0).replace_all_uses_with(splits[source.id][op.attrs()["index"]])
            block.remove_op(op)

    def _unwrap_int_arrays(self) -> None:
        """The translator puts a tensor of several sizes in a list. Paddle 3 passes it as it is."""
        for op in self.body:
            for index, name in enumerate(operand_names(op)):
                holder = name in _INT_ARRAYS and op.operand_source(index).get_defining_op()
                if holder and holder.name() == "builtin.combine":
                    item = holder.operand_source(0)
                    if holder.num_operands() == 1 and math.prod(item.shape) > 1:
                        op.operand(index).set_source(item)
                        self.program.global_block().remove_op(holder)

    def release(self) -> None:
        """Free the weights, as Paddle frees no scope. The program cannot run afterwards."""
        self.scope.erase(self.scope.local_var_names())

    def run(self, feed: Arrays, program: Any = None, executor: Any = None) -> Arrays:
        """Natively on the CPU, unless another program and an executor for it are given."""
        program = self.program if program is None else program
        arrays = run_program(program, feed, self.scope, executor)
        return dict(zip(self.case.outputs, arrays, strict=False))


def operand_names(op: Any) -> list[str]:
    return list(op.get_input_names()) if op.name().startswith("pd_op.") else []


def _translated(text: bytes) -> Any:
    legacy = core.ProgramDesc(text)
    try:
        return core.pir.translate_to_pir(legacy)
    except Exception as error:
        if "should have corresponding OpInfo" not in str(error):
            raise TranslationError(f"Paddle's translator to PIR fails: {error}") from None
        raise DeclinedError("the op does not translate to PIR", excused=True) from None


def check_translation(job: Job, feed: Arrays, expected: Arrays) -> None:
    """Both programs run on the same kernels, so any difference is the translator's."""
    if job.case.is_pir:
        return
    translation = Translation(job, single=True)
    try:
        outputs = translation.run(widen(feed))
    except Exception as error:
        cause = str(error).replace("In user code:", "").strip()
        raise TranslationError(f"the program translated to PIR does not run: {cause}") from None
    for name, wanted in expected.items():
        got = outputs[name]
        if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
            change = f"{wanted.dtype} {list(wanted.shape)} into {got.dtype} {list(got.shape)}"
        elif not np.allclose(got, wanted, 1e-5, 1e-30, equal_nan=True):
            change = "the values of an output"
        else:
            continue
        raise TranslationError(f"before any converter, translation to PIR changes {change}")
