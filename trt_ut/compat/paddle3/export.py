"""A finding as a class on `TensorRTBaseTest`, which is checked to build the same program."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...backends.paddle.pir.passes import PASSES, passes_for
from ...backends.paddle.pir.program import result_types
from ...core.case import Arrays, Case, ShapeRange
from ...core.errors import UsageError
from ...core.literals import literal
from ...core.outcomes import Outcome
from ...core.results import Finding
from ..native import native_job, native_outputs, with_paddle
from ..strengthen import acceptable, has_indices
from .base_test import USUAL_TOLERANCE
from .calls import CONSTANTS, Calls, calls_of
from .recording import record_class

_ENDS = ("min", "opt", "max")
_WIDTH = 80
_HEAD = """\
import unittest

import numpy as np
from tensorrt_test_base import TensorRTBaseTest

import paddle"""
_WEIGHT = """\
def weight(values, dtype):
    return paddle.static.create_parameter(
        values.shape, dtype, default_initializer={}(values)
    )"""
_ASSIGN = """\
class Assign(paddle.nn.initializer.Assign):
    # Paddle's own takes neither bool nor int64.
    def forward(self, var, block=None):
        if self._value.dtype not in ('bool', 'int64'):
            return super().forward(var, block)
        values, place = self._value.ravel().tolist(), paddle.CPUPlace()
        return paddle._C_ops.assign_value(var.shape, var.dtype, values, place)"""
_TAIL = "if __name__ == '__main__':\n    unittest.main()\n"


def paddle_test(
    finding: Finding, case: Case, path: Path, rtol: float, atol: float, timeout: float
) -> str:
    """The file's text. With `rtol` and `atol`, the finding's case fails and a right one passes."""
    try:
        _refuse_other_faults(finding)
        case = _with_one_feed(case, finding.feed)
        wanted = finding.difference.output if finding.difference else None
        calls = with_paddle(calls_of, native_job(case), wanted, timeout=timeout)
        words = re.findall("[a-z0-9]+", finding.id.removeprefix("pd_op_").lower())
        name = f"Test{''.join(map(str.capitalize, words))}TRTPattern"
        methods = [
            _set_up(case, calls),
            _own_program(case, calls),
            _own_run(finding),
            _test(finding, case, rtol, atol),
        ]
        members = textwrap.indent("\n\n".join(filter(None, methods)), "    ")
        test = f"class {name}(TensorRTBaseTest):\n{members}"
        function = _function(case, calls)
        head = _HEAD + "\nfrom paddle import _C_ops" * ("= _C_ops." in function)
        parts = [head, *_helpers(calls), function, test, _TAIL]
        text = "\n\n\n".join(filter(None, parts))
        _check(case, calls, path, text, name, timeout)
    except UsageError as error:
        raise UsageError(
            f"{finding.id}: TensorRTBaseTest cannot express it: {error}. Use --as script."
        ) from None
    return text


def _refuse_other_faults(finding: Finding) -> None:
    if finding.summary.startswith("TranslationError"):
        raise UsageError("the fault is in Paddle's translator to PIR, which such a test never runs")
    if finding.stage == "reload":
        raise UsageError("only a reloaded engine fails, and such a test reloads none")
    if finding.outcome is Outcome.TIMEOUT:
        raise UsageError("the case hangs, and such a test has no time limit")


def _with_one_feed(case: Case, index: int) -> Case:
    """Paddle learns the profile by running the program at its ends, so those must be valid."""
    feed = case.feeds[index]
    case = replace(case, feeds=[feed], profile=case.ranges, declared_shapes=case.input_shapes)
    own = {name: array.shape for name, array in feed.items()}
    baseline = native_outputs(case) or {}

    def valid(end: str) -> dict[str, tuple[int, ...]]:
        shapes = {name: getattr(span, end) for name, span in case.ranges.items()}
        shrinks = any(a < b for name in own for a, b in zip(shapes[name], own[name], strict=True))
        if shrinks and has_indices(case):
            return own
        resized = {name: np.resize(array, shapes[name]) for name, array in feed.items()}
        return (
            shapes if acceptable(native_outputs(replace(case, feeds=[resized])), baseline) else own
        )

    low, opt, high = map(valid, _ENDS)
    if any(not a <= b <= c for n in own for a, b, c in zip(low[n], opt[n], high[n], strict=True)):
        opt = own
    return replace(
        case, profile={name: ShapeRange(low[name], opt[name], high[name]) for name in own}
    )


def _call(start: str, arguments: list[str], depth: int) -> str:
    """On one line if that fits at this depth."""
    line = f"{start}({', '.join(arguments)})"
    if len(line) + 4 * depth <= _WIDTH:
        return line
    return f"{start}(\n" + textwrap.indent("".join(f"{a},\n" for a in arguments), "    ") + ")"


def _definition(head: str, lines: list[str]) -> str:
    return f"def {head}:\n" + textwrap.indent("\n".join(lines), "    ")


def _helpers(calls: Calls) -> list[str]:
    if any(array.dtype in ("bool", "int64") for array in calls.weights.values()):
        return [_ASSIGN, _WEIGHT.format("Assign")]
    return [_WEIGHT.format("paddle.nn.initializer.Assign")] if calls.weights else []


def _function(case: Case, calls: Calls) -> str:
    """A weight in half takes an input's dtype, so that a CPU build can add the ops too."""
    halves = [own for name, own in calls.inputs.items() if case.feeds[0][name].dtype == np.float16]
    lines = []
    for name, array in calls.weights.items():
        follows = halves and array.dtype == np.float16
        dtype = f"{halves[0]}.dtype" if follows else repr(array.dtype.name)
        lines.append(_call(f"{name} = weight", [literal(array, used=28), dtype], 1))
    lines += [_call(start, arguments, 1) for start, arguments in calls.lines]
    lines.append(f"return {', '.join(calls.outputs.values())}")
    return _definition(f"python_api({', '.join(calls.inputs.values())})", lines)


def _set_up(case: Case, calls: Calls) -> str:
    feed = {own: case.feeds[0][name] for name, own in calls.inputs.items()}
    varying = {own: name for name, own in calls.inputs.items() if -1 in case.input_shapes[name]}
    members: dict[str, object] = {"api_args": feed, "program_config": {"feed_list": list(feed)}}
    for end in _ENDS:
        spans = {own: case.ranges[name] for own, name in varying.items()}
        members[f"{end}_shape"] = {own: list(getattr(span, end)) for own, span in spans.items()}
    members["target_marker_op"] = calls.ops[-1]
    members["disable_passes"] = [name for name in PASSES if name not in passes_for(case)]
    lines = ["self.python_api = python_api"]
    lines += [f"self.{name} = {literal(value, used=48)}" for name, value in members.items()]
    if any(feed[own].dtype.kind != "f" for own in varying):  # random ones may be invalid
        lines += [
            "self.dynamic_shape_data = {",
            *(
                f"    {own!r}: lambda shape: np.resize(self.api_args[{own!r}], shape),"
                for own in varying
            ),
            "}",
        ]
    return _definition("setUp(self)", lines)


def _own_program(case: Case, calls: Calls) -> str:
    shapes = {own: list(case.input_shapes[name]) for name, own in calls.inputs.items()}
    if not any(-1 in shape[1:] for shape in shapes.values()):
        return ""
    lines = [
        "# The base class lets only the first dim vary.",
        f"shapes = {literal(shapes, used=40)}",
        "main, startup = paddle.static.Program(), paddle.static.Program()",
        "with paddle.static.program_guard(main, startup):",
        "    inputs = [",
        "        paddle.static.data(name, shape, self.api_args[name].dtype)",
        "        for name, shape in shapes.items()",
        "    ]",
        "    out = self.python_api(*inputs)",
        f"return main, startup, {'list(out)' if len(calls.outputs) > 1 else '[out]'}",
    ]
    return _definition("create_fake_program(self)", lines)


def _own_run(finding: Finding) -> str:
    """The base class compares no dtypes, and lets a scalar match any shape."""
    difference = finding.difference
    if difference and difference.kind == "dtype":
        check = f"outputs[0].dtype, {difference.expected_dtype!r}"
    elif difference and difference.kind == "shape":
        check = f"outputs[0].shape, {tuple(difference.expected_shape)!r}"
    else:
        return ""
    lines = [
        "outputs = super().run_program(main_program, fetch_list)",
        f"self.assertEqual({check})",
        "return outputs",
    ]
    return _definition("run_program(self, main_program, fetch_list)", lines)


def _test(finding: Finding, case: Case, rtol: float, atol: float) -> str:
    """With the base class's own tolerance, unless that is too tight or hides the fault."""
    usual = max(rtol, USUAL_TOLERANCE), max(atol, USUAL_TOLERANCE)
    for worst in finding.difference.worst[:1] if finding.difference else ():
        actual, expected = float(worst.actual), float(worst.expected)
        if abs(actual - expected) <= 2 * (usual[1] + usual[0] * max(abs(actual), abs(expected))):
            usual = rtol, atol
    named = dict(zip(("rtol", "atol"), usual, strict=True))
    arguments = [f"{name}={value:.3g}" for name, value in named.items() if value != USUAL_TOLERANCE]
    arguments += ["precision_mode='fp16'"] * (case.precision == "fp16")
    return _definition("test_trt_result(self)", [_call("self.check_trt_result", arguments, 2)])


def _check(case: Case, calls: Calls, path: Path, text: str, name: str, timeout: float) -> None:
    """The class must give the converters the same ops, and native Paddle the same results."""
    recorded = with_paddle(record_class, path, text.encode(), name, 0, timeout=timeout)
    if not recorded.cases:
        raise UsageError(recorded.error or recorded.reasons[0])
    (again,) = recorded.cases
    before = [op for op in calls.ops if op not in CONSTANTS]
    after = [op.type for op in again.ops if op.type not in CONSTANTS]
    if before != after:
        raise UsageError(f"for {', '.join(before)}, Paddle's functions add {', '.join(after)}")
    declared = {name: each[1] for op in again.ops for name, each in result_types(op).items()}
    if calls.ranks != [len(declared[name]) for name in again.outputs]:
        raise UsageError("Paddle's functions declare another rank for the output")
    if not _same(calls, native_outputs(case), native_outputs(again)):
        raise UsageError("the program that Paddle's functions build gives other results")


def _same(calls: Calls, expected: Arrays | None, actual: Arrays | None) -> bool:
    if expected is None or actual is None or len(actual) != len(calls.outputs):
        return False
    pairs = zip((expected[name] for name in calls.outputs), actual.values(), strict=True)
    return all(a.shape == b.shape and np.allclose(a, b, 1e-5, 1e-30, True) for a, b in pairs)
