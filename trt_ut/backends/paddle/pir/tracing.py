"""The PIR ops that a call of Paddle's public API gives. Nothing is run."""

from __future__ import annotations

import contextlib
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....authoring.installed import import_paddle
from ....core.blocks import has_flow
from ....core.call import Call, map_leaves
from ....core.dims import Sizes, resolve
from ....core.errors import UsageError
from ....core.program import OpConfig, ProgramConfig, TensorTypes, fresh_name
from ....core.wiring import Wiring
from .importer import Reader, as_json
from .last_words import last_words

_FLOAT_WIDTH = re.compile(r'(?<="0\.t_f)(?:32|64)(?=")|(?<="float)(?:32|64)(?=")')
_ERROR_PLACE = re.compile(r"\s*\(at /\S+:\d+\)")
_FIXED_SIZE = "If the op needs a size that does not vary, give an integer for that dim."


def traced(program: ProgramConfig, types: TensorTypes, sizes: Sizes) -> ProgramConfig | None:
    """None if Paddle takes the call only in single precision, or only at fixed shapes."""
    call = program.call
    assert call
    try:
        made, text = _in_any_precision(call, types, sizes)
    except Exception:
        _check_plainest(program, call, sizes)
        return None
    try:
        reader = Reader(made, text)
    except UsageError as error:
        raise _mistake(call, str(error)) from None
    if has_flow(reader.ops):
        raise _mistake(call, "the call makes control flow or a tensor array, which no case holds")
    if reader.stored:
        raise _mistake(call, "the call makes parameters. Give it tensors with weight=True instead.")
    ops, outputs, subject = _needed(call, reader.ops, reader.outputs)
    names: dict[str, str] = {}
    for slot, results in (item for op in reversed(ops) for item in op.outputs.items()):
        for name in results:
            names[name] = fresh_name(slot, [*program.tensors, *names.values()])
    read = {name for op in ops for name in op.input_names}
    return ProgramConfig(
        [replace(op.renamed(names), place=None) for op in ops],
        {name: tensor for name, tensor in program.tensors.items() if name in read},
        [names[name] for name in outputs],
        subject,
    )


def _made(call: Call, types: TensorTypes, sizes: Sizes) -> tuple[Any, str]:
    """Paddle's program, and its JSON."""
    paddle = import_paddle()

    def died(signal: str) -> UsageError:
        return _mistake(call, f"with {_listed(types)}, Paddle dies of {signal}. {_FIXED_SIZE}")

    with paddle.pir_utils.IrGuard(), _quietly(), last_words(died):
        program, results = paddle.pir.Program(), list[Any]()
        with paddle.static.program_guard(program, paddle.pir.Program()):
            given = {n: paddle.static.data(n, shape, dtype) for n, (dtype, shape) in types.items()}
            map_leaves(results.append, call.make(given, sizes))
            tensors = [v for v in results if isinstance(v, paddle.pir.Value) and v.initialized()]
            for column, value in enumerate(tensors):
                paddle._pir_ops.fetch(value, f"fetch_{column}", column)
    return program, as_json(program)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Without warnings, and without the call stack that Paddle slowly notes in each op."""
    limit, sys.tracebacklimit = getattr(sys, "tracebacklimit", None), 0
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        if limit is None:
            del sys.tracebacklimit
        else:
            sys.tracebacklimit = limit


def _in_any_precision(call: Call, types: TensorTypes, sizes: Sizes) -> tuple[Any, str]:
    """Paddle refuses half where it has no kernel for it, which is nearly everywhere on the CPU.

    So double precision stands in for half, and is told from the call's own by comparison.
    """
    if all(dtype != "float16" for dtype, _ in types.values()):
        return _made(call, types, sizes)
    _, single = _made(call, _half_as("float32", types), sizes)
    try:
        program, double = _made(call, _half_as("float64", types), sizes)
    except TypeError:
        return _made(call, types, sizes)
    widths = iter(_FLOAT_WIDTH.findall(single))
    if _FLOAT_WIDTH.sub("", single) == _FLOAT_WIDTH.sub("", double):
        return program, _FLOAT_WIDTH.sub(lambda w: w[0] if w[0] == next(widths) else "16", double)
    # The ops differ, as where Paddle leaves out a cast to a tensor's own dtype.
    if "64" in widths:
        return _made(call, types, sizes)
    return program, _FLOAT_WIDTH.sub(lambda width: width[0].replace("64", "16"), double)


def _half_as(stand_in: str, types: TensorTypes) -> TensorTypes:
    return {n: (dtype.replace("float16", stand_in), shape) for n, (dtype, shape) in types.items()}


def _check_plainest(program: ProgramConfig, call: Call, sizes: Sizes) -> None:
    """A call that fails even with fixed shapes and without half is the op module's mistake."""
    types = {name: (t.dtype, resolve(t.shape, sizes)) for name, t in program.tensors.items()}
    try:
        _made(call, _half_as("float32", types), sizes)
    except Exception as error:
        cause = " ".join(_ERROR_PLACE.sub("", str(error)).split())
        raise _mistake(call, f"with {_listed(types)}, {type(error).__name__}: {cause}") from None


def _needed(
    call: Call, ops: Sequence[OpConfig], outputs: Sequence[str]
) -> tuple[list[OpConfig], list[str], int]:
    """The ops behind the outputs that are fetched, those outputs, and the subject's index."""
    wiring = Wiring(ops, outputs)
    behind: Mapping[str, list[int]] = {
        tensor.name: wiring.needed_for([tensor], range(len(ops))) for tensor in wiring.fetched
    }
    fetched = [name for name in outputs if any(ops[i].type == call.op for i in behind[name])]
    if not fetched:
        found = dict.fromkeys(ops[index].type for each in behind.values() for index in each)
        gives = ", ".join(found) or "no op"
        raise _mistake(call, f"what the call returns comes from {gives}, and not from {call.op}")
    if call.fetch:
        fetched = [fetched[(call.fetch - 1) % len(fetched)]]
    else:
        fetched = [name for name in outputs if behind[name]]
    kept = [ops[index] for index in sorted({index for name in fetched for index in behind[name]})]
    return kept, fetched, [op.type for op in kept].index(call.op)


def _listed(types: TensorTypes) -> str:
    return ", ".join(f"{name} {dtype} {list(shape)}" for name, (dtype, shape) in types.items())


def _mistake(call: Call, problem: str) -> UsageError:
    return UsageError(f"{call.op}: {call.place}: {problem}")
