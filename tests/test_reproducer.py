"""Standalone scripts, run where trt_ut cannot be imported."""

import ast
import itertools
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import start

from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.files import load_case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import Finding
from trt_ut.oracle.compare import Expectation
from trt_ut.report.reproducer import reproducer_script

CASES = Path(__file__).parent / "data" / "cases"
BACKENDS = ("onnxruntime", "paddle-trt", "onnx-trt")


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


def finding_of(executor, case, backend):
    verdict = executor.judge(case, backend)
    return Finding(
        op=case.op.type,
        backend=backend,
        outcome=verdict.outcome,
        summary=verdict.detail,
        stage=verdict.stage,
        feed=verdict.feed,
        difference=verdict.difference,
    )


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime") as executor:
        yield executor


@pytest.fixture
def run(tmp_path):
    """Runs a script, which must leave no file behind."""
    hidden, scratch, script = tmp_path / "hidden", tmp_path / "scratch", tmp_path / "bug-1.py"
    hidden.mkdir()
    scratch.mkdir()
    (hidden / "trt_ut.py").write_text("raise ImportError('the script must stand alone')")

    def run(source, **variables):
        script.write_text(source, encoding="utf-8")
        env = {**os.environ, "PYTHONPATH": str(hidden), "TMPDIR": str(scratch), **variables}
        command = [sys.executable, str(script)]
        done = subprocess.run(
            command, env=env, cwd=hidden, capture_output=True, text=True, timeout=400
        )
        assert list(scratch.iterdir()) == []
        return done

    return run


@pytest.mark.parametrize(
    ("name", "outcome", "message"),
    [
        ("cumsum_reverse", "mismatch", "out (feed 0) has wrong values"),
        ("reduce_sum_1d", "mismatch", "AssertionError: out (feed 0) has shape (1,), not ()"),
        ("reduce_sum_bool", "build-error", "InvalidGraph"),
        ("conv2d_nhwc_cube", "declined", "AssertionError: declined: [ERROR]"),
        ("gather_axis_tensor_input", "declined", "AssertionError: declined: [ERROR]"),
    ],
)
def test_a_script_fails_as_its_finding_says(executor, run, name, outcome, message):
    case = stored(f"onnxruntime/{name}")
    finding = finding_of(executor, case, "onnxruntime")
    assert finding.outcome == outcome
    done = run(reproducer_script(finding, case))
    assert done.returncode == 1
    assert message in done.stderr


def test_a_crash_ends_the_script_with_its_signal(run):
    finding = Finding(op="gather", outcome=Outcome.CRASH, backend="onnxruntime")
    done = run(reproducer_script(finding, stored("onnxruntime/gather_axis_tensor_input")))
    assert done.returncode == -signal.SIGABRT


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(stored("healthy/fill_any_like"), id="scalar attribute"),
        pytest.param(stored("healthy/gather_nd"), id="two inputs"),
        pytest.param(in_half(stored("healthy/conv2d")), id="half weights"),
        pytest.param(host_shape(), id="scratch output"),
    ],
)
def test_a_healthy_case_exits_0(executor, run, case):
    finding = finding_of(executor, case, "onnxruntime")
    assert finding.outcome == "pass"
    done = run(reproducer_script(finding, case))
    assert done.returncode == 0, done.stderr


def test_a_mismatch_script_passes_once_the_fault_is_gone(executor, run):
    case = stored("onnxruntime/cumsum_reverse")
    source = reproducer_script(finding_of(executor, case, "onnxruntime"), case)
    done = run(source.replace("'reverse': True", "'reverse': False"))
    assert done.returncode == 0, done.stderr


def test_an_integer_that_is_off_by_one_fails(run):
    finding = Finding(op="gather_nd", outcome=Outcome.PASS, backend="onnxruntime")
    source = reproducer_script(finding, stored("healthy/gather_nd"))
    probe = "check('out', np.int64([2**62]), np.int64([2**62 + 1]), 'int64', {})"
    assert "out has wrong values" in run(source + probe).stderr


@pytest.mark.parametrize(("error", "atol"), [(1.0, 1e-2), (1e-3, 4.95e-4), (1.5e-4, 9e-5)])
def test_atol_covers_the_neighbours_but_never_the_worst_element(error, atol):
    case, expected = stored("healthy/reduce_sum"), np.array([1.0, 0.0])
    magnitudes = {"out": np.array([10.0, 1000.0])}
    expectation = Expectation(case, 0, {"out": expected}, magnitudes, {"out": "float64"})
    difference, _ = expectation.compare({"out": expected + np.array([error, 0])})
    finding = Finding(
        op="a", outcome=Outcome.MISMATCH, backend="onnxruntime", difference=difference
    )
    line = reproducer_script(finding, case).partition("RTOL, ATOL = ")[2].splitlines()[0]
    assert ast.literal_eval(line) == pytest.approx((1e-5, atol))


def test_the_users_text_and_special_values_survive(executor, run):
    odd = 'a\'b"""\n{c}\\é'
    x = np.float32([np.nan, np.inf, -np.inf, -0.0, 1e-30, *np.linspace(-3, 3, 40)])
    case = Case([OpConfig("abs", {"X": [odd]}, {"Out": [odd * 2]})], [odd * 2], [{odd: x}])
    finding = finding_of(executor, case, "onnxruntime")
    finding.summary = odd
    probe = f"assert FEEDS[0][{odd!r}].tobytes() == {x.tobytes()!r} and FINDING.endswith({odd!r})"
    done = run(reproducer_script(finding, case) + probe)
    assert done.returncode == 0, done.stderr


def test_a_script_builds_the_same_model_as_the_scan(executor, run):
    case = in_half(stored("healthy/conv2d"))
    model = executor.prepare(case).job.model
    source = reproducer_script(
        Finding(op="conv2d", outcome=Outcome.PASS, backend="paddle-trt"), case
    )
    definitions = source.partition('print("Reported:"')[0]
    done = run(f"{definitions}assert build(half=True)[0] == {(model.program, model.params)!r}")
    assert done.returncode == 0, done.stderr


def test_a_tensorrt_script_links_the_wheels_libraries(run, tmp_path):
    wheel = tmp_path / "hidden" / "tensorrt"
    wheel.mkdir()
    (wheel / "libnvinfer.so.8").write_text("from the wheel")
    finding = Finding(op="conv2d", outcome=Outcome.PASS, backend="paddle-trt")
    launcher = reproducer_script(finding, stored("healthy/conv2d")).partition("import numpy")[0]
    probe = (
        "paths = os.environ['LD_LIBRARY_PATH'].split(':')\n"
        "print(Path(paths[0], 'libnvinfer.so').read_text(), paths[1], paths[-1])"
    )
    done = run(launcher + probe, LD_LIBRARY_PATH="inherited")
    assert done.stdout == f"from the wheel {wheel} inherited\n"


def test_every_variant_defines_the_names_that_it_uses(tmp_path):
    conv = stored("healthy/conv2d")
    cases = [
        conv,
        on_device(in_half(conv)),
        replace(on_device(conv), profile=None, lod={"x": [[0, 1]]}, expected_nodes=(1, 2)),
        host_shape(),
        replace(host_shape(), profile=None),
    ]
    endings = [("run-error", "reload"), ("timeout", "run"), ("declined", "build")]
    for n, (backend, case, ending) in enumerate(itertools.product(BACKENDS, cases, endings)):
        finding = Finding(op="a", backend=backend, outcome=ending[0], stage=ending[1])
        (tmp_path / f"{n}.py").write_text(reproducer_script(finding, case), encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F"]
    done = subprocess.run([*command, str(tmp_path)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_third_party_backend_has_no_script():
    finding = Finding(op="conv2d", outcome=Outcome.CRASH, backend="other")
    assert reproducer_script(finding, stored("healthy/conv2d")) is None


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("backend", "name", "code", "message"),
    [
        ("paddle-trt", "paddle-trt/cumsum_reverse", 1, "out (feed 0) has wrong values"),
        ("paddle-trt", "paddle-trt/index_select_negative_dim", -signal.SIGSEGV, ""),
        ("onnx-trt", "onnxruntime/cumsum_reverse", 1, "out (feed 0) has wrong values"),
    ],
)
def test_a_tensorrt_script_fails_as_its_finding_says(run, backend, name, code, message):
    case = stored(name)
    with start(backend, max_spares=0) as executor:
        finding = finding_of(executor, case, backend)
    done = run(reproducer_script(finding, case))
    assert done.returncode == code, done.stderr
    assert message in done.stderr


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["paddle-trt", "onnx-trt"])
def test_a_healthy_tensorrt_script_exits_0(run, backend):
    """In half, with a device input, a host shape tensor and a reload."""
    finding = Finding(op="reshape2", outcome=Outcome.PASS, backend=backend, stage="reload")
    done = run(reproducer_script(finding, on_device(in_half(host_shape()))))
    assert done.returncode == 0, done.stderr
