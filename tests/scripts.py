"""Cases for standalone scripts, and how the tests make and run one."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
from helpers import CASES, chain

from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.files import load_case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import Finding
from trt_ut.report.reproducer import reproducer_script

BACKENDS = ("onnxruntime", "paddle-trt", "onnx-trt", "paddle-passes")


def stored(name):
    return load_case(CASES / f"{name}.json")


def in_half(case):
    def halve(arrays):
        return {k: a.astype(np.float16) if a.dtype == np.float32 else a for k, a in arrays.items()}

    feeds = [halve(feed) for feed in case.feeds]
    return replace(
        case, precision="fp16", feeds=feeds, weights=halve(case.weights), output_dtypes={}
    )


def on_device(case):
    return replace(case, device_inputs=("x",))


def host_shape():
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    return Case(
        ops=[OpConfig("reshape2", {"X": ["x"], "Shape": ["shape"]}, {"Out": ["out"]})],
        outputs=["out"],
        feeds=[{"x": x, "shape": np.int32([2, 6])}, {"x": x[:2], "shape": np.int32([2, 4])}],
        profile={
            "x": ShapeRange((2, 4), (3, 4), (3, 4)),
            "shape": ShapeRange((2,), (2,), (2,), (2, 4), (2, 6), (2, 6)),
        },
    )


def counting_far():
    """Four elements, whose export counts to 2^31."""
    bounds = {"axes": [0], "starts": [2**31 - 1], "ends": [-8], "steps": [-1]}
    step = ("set_value", {**bounds, "dtype": 5, "decrease_axes": [], "none_axes": []})
    case = chain([1.0, 2.0, 3.0, 4.0], step, weights={"value": np.ones(4, np.float32)})
    return replace(case, ops=[replace(case.op, inputs={"Input": ["x"], "ValueTensor": ["value"]})])


def plain_script(backend, case):
    return reproducer_script(Finding(op="a", outcome=Outcome.PASS, backend=backend), case)


def run_script(folder, source, **variables):
    """Where trt_ut cannot be imported. It must leave no file behind."""
    hidden, scratch, script = folder / "hidden", folder / "scratch", folder / "bug-1.py"
    hidden.mkdir(exist_ok=True)
    scratch.mkdir(exist_ok=True)
    (hidden / "trt_ut.py").write_text("raise ImportError('the script must stand alone')")
    script.write_text(source, encoding="utf-8")
    env = {**os.environ, "PYTHONPATH": str(hidden), "TMPDIR": str(scratch), **variables}
    command = [sys.executable, str(script)]
    done = subprocess.run(command, env=env, cwd=hidden, capture_output=True, text=True, timeout=400)
    assert list(scratch.iterdir()) == []
    return done
