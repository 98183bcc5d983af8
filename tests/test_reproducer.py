"""Standalone scripts, run where trt_ut cannot be imported."""

import ast
import itertools
import os
import re
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, start, unary_case
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut.backends.registry import backend_class
from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.errors import UsageError
from trt_ut.core.files import load_case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import Finding
from trt_ut.oracle.compare import Expectation
from trt_ut.report import reproducer
from trt_ut.report.reproducer import reproducer_script

CASES = Path(__file__).parent / "data" / "cases"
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


def checking_the_job(source, conditions):
    """The script with its build replaced, so that it exits 0 if these hold of the job."""
    checks = "".join(f"    assert {condition}\n" for condition in conditions)
    last = 'print("Reported:"'
    return source.replace(last, f"def build_engine(job, folder):\n{checks}    exit(0)\n{last}")


def plain_script(backend, case):
    return reproducer_script(Finding(op="a", outcome=Outcome.PASS, backend=backend), case)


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
        pytest.param(
            Case([OpConfig("abs", {"X": ["x"]}, {"Out": ["x"]})], ["x"], [{"x": -np.ones(3, "f")}]),
            id="an output that the export renames",
        ),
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
    job = executor.prepare(case).job
    checks = [
        f"(job.{name}.program, job.{name}.params) == {(model.program, model.params)!r}"
        for name, model in {"model": job.model, "single": job.single}.items()
    ]
    checks.append(f"job.output_dtypes == {job.output_dtypes!r}")
    done = run(checking_the_job(plain_script("paddle-trt", case), checks))
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
def test_a_script_of_pir_ops_builds_the_same_program_as_the_scan(executor, run):
    case = stored("../format-2/pir_reshape")
    job = executor.prepare(case).job
    checks = [
        f"job.model.program == {job.model.program!r}",
        f"job.output_dtypes == {job.output_dtypes!r}",
    ]
    done = run(checking_the_job(plain_script("pir-network", case), checks))
    assert done.returncode == 0, done.stderr


def test_a_script_of_paddle_3_says_where_it_looks_for_the_source(run, tmp_path):
    script = plain_script("pir-trt", stored("healthy/conv2d"))
    done = run(script, PADDLE_SOURCE=str(tmp_path))
    assert done.stderr.splitlines()[-1].startswith(f"Not run: {tmp_path}/python/paddle/tensorrt")
    assert "ConverterReach" not in script and "class Layer" not in script


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_script_cannot_drift_from_its_backend(backend):
    """Its `build` calls the function that is copied, and the copy has no line of its own."""
    kind = backend_class(backend)
    assert kind.standalone_build.__name__ in kind.build.__code__.co_names
    files = (path for name in ("backends", "core") for path in ROOT.glob(f"trt_ut/{name}/**/*.py"))
    ours = {line.strip() for path in files for line in path.read_text().splitlines()}
    source = plain_script(backend, replace(on_device(in_half(host_shape())), usage="split-after"))
    copied, _, frame = source.partition("RTOL, ATOL = ")[2].partition("def check(")
    lines = {line.strip() for line in copied.splitlines()[1:]}
    annotated = re.compile(r'def |""".*"""$|\w+: object|\w+ = ')
    assert len(lines) > 200 and [each for each in lines - ours if not annotated.match(each)] == []
    assert not re.search(r"\b(core|paddle\w*|onnx\w*|trt|polygraphy)\.\w", frame)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"usage": "clones"}, "class Clones"),
        ({"usage": "calibrated", "precision": "int8"}, "def calibrate"),
        ({"usage": "split-after"}, "def crossing_ranges"),
        ({"device_inputs": ("x",)}, "class DevicePredictor"),
        ({"passes": ["constant_folding_pass"]}, "delete_pass"),
        ({"usage": "clones"}, "def clone("),
    ],
)
def test_a_script_has_only_what_its_case_needs(change, name):
    case = stored("onnxruntime/cumsum_reverse")
    assert name in plain_script("paddle-trt", replace(case, **change))
    assert name not in plain_script("paddle-trt", case)


PLUG_IN = """
import numpy as np
import trt_ut
from trt_ut import Engine, Job

ERROR = {error}


def {helper}(feed: dict[str, np.ndarray]) -> np.ndarray:
    return np.abs(feed["x"]) + ERROR


def make(job: Job, folder) -> Engine:
    case = job.case
    if case.precision == "fp16":
        raise trt_ut.DeclinedError("no half")
    return Engine(lambda feed: {{case.outputs[0]: {helper}(feed)}})


class PlugIn(trt_ut.Backend):
    standalone_build = staticmethod(make)
"""


@pytest.fixture
def plug_in_script(tmp_path, monkeypatch):
    def script(error, helper="absolute", precision="fp32"):
        name = f"plug_in_{error}_{helper}_{precision}"
        (tmp_path / f"{name}.py").write_text(PLUG_IN.format(error=error, helper=helper))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(reproducer, "backend_class", lambda _: __import__(name).PlugIn)
        return plain_script("onnxruntime", unary_case("abs", [-1.0, 2.0], precision=precision))

    return script


@pytest.mark.parametrize("error", [0, 1])
def test_a_plug_ins_script_follows_its_code(plug_in_script, run, error):
    done = run(plug_in_script(error))
    assert (done.returncode, "has wrong values" in done.stderr) == (error, bool(error)), done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"helper": "main"}, "needs the name main"),
        ({"helper": "widen"}, "has another widen"),
        ({"precision": "fp16"}, "cannot copy plug_in_0_absolute_fp16.trt_ut"),
    ],
)
def test_code_that_cannot_be_copied_is_named(plug_in_script, arguments, message):
    with pytest.raises(UsageError, match=message):
        plug_in_script(0, **arguments)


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
    of_pir = [("pir-network", conv), ("pir-trt", stored("../format-2/pir_reshape"))]
    pairs = [*itertools.product(BACKENDS, cases), *of_pir]
    for n, ((backend, case), ending) in enumerate(itertools.product(pairs, endings)):
        finding = Finding(op="a", backend=backend, outcome=ending[0], stage=ending[1])
        (tmp_path / f"{n}.py").write_text(reproducer_script(finding, case), encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F"]
    done = subprocess.run([*command, str(tmp_path)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_backend_without_a_standalone_build_has_no_script():
    finding = Finding(op="conv2d", outcome=Outcome.CRASH, backend="onnx-network")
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
