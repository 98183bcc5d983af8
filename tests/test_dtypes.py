"""A computed tensor is declared with the dtype that it has, also where Paddle infers another."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import chain, start

from trt_ut import OpConfig, Outcome
from trt_ut.core.graph import cut
from trt_ut.core.results import Finding
from trt_ut.report.reproducer import reproducer_script

SECOND = {"axes": [0], "starts": [1], "ends": [2], "decrease_axis": [0], "infer_flags": [1]}
DOUBLED = ("scale", {"scale": 2.0, "bias": 0.0})


def sliced(dtype, *steps):
    """Paddle infers no dtype for a slice that drops an axis."""
    case = chain(np.array([4, 7, 9], dtype), ("slice", SECOND), *steps)
    first = OpConfig("slice", {"Input": ["x"]}, {"Out": ["t0"]}, SECOND)
    return replace(case, ops=[first, *case.ops[1:]])


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime") as running:
        yield running


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(sliced("int32", DOUBLED), id="a slice"),
        pytest.param(sliced("int64", ("abs", {}), DOUBLED), id="handed on"),
    ],
)
def test_a_tensor_inside_is_no_false_alarm(executor, case):
    assert executor.judge(case, "onnxruntime").outcome is Outcome.PASS


def test_nor_is_it_in_a_part_of_a_graph(executor):
    case = replace(sliced("int32", DOUBLED, ("abs", {})), graph=True)
    part = cut(case, [0, 1], case.wiring.writes[1], executor.trace(case))
    assert executor.judge(part, "onnxruntime").outcome is Outcome.PASS


def test_what_is_computed_from_half_is_half(executor):
    case = replace(sliced("float16", DOUBLED), precision="fp16")
    assert executor.prepare(case).job.output_dtypes == {"t1": "float16"}


def test_a_script_declares_the_same(tmp_path):
    finding = Finding(op="slice", backend="onnxruntime", outcome=Outcome.BUILD_ERROR)
    (script := tmp_path / "bug.py").write_text(reproducer_script(finding, sliced("int32", DOUBLED)))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert "Not reproduced" in done.stdout, done.stderr
