"""Standalone scripts, run where trt_ut cannot be imported."""

import ast
import re
import signal
from functools import partial

import numpy as np
import pytest
from helpers import start
from scripts import counting_far, host_shape, in_half, on_device, plain_script, run_script, stored
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut.core.case import Case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import Finding
from trt_ut.oracle.compare import Expectation
from trt_ut.report.reproducer import reproducer_script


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


def without_a_gpu(source):
    """The script, going on to its build on any machine."""
    return source.replace("if not has_gpu():", "if False:")


def checking_the_job(source, conditions):
    """The script with its build replaced, so that it exits 0 if these hold of the job."""
    checks = "".join(f"    assert {condition}\n" for condition in conditions)
    last = 'print("Reported:"'
    build = f"def build_engine(job, folder):\n{checks}    exit(0)\n"
    return without_a_gpu(source).replace(last, build + last)


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime") as executor:
        yield executor


@pytest.fixture
def run(tmp_path):
    return partial(run_script, tmp_path)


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


def test_a_script_has_the_memory_limit_of_the_scan(executor, run):
    case = counting_far()
    done = run(reproducer_script(finding_of(executor, case, "onnxruntime"), case))
    assert done.returncode == 1 and "Failed to allocate memory" in done.stderr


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
    done = run(without_a_gpu(script), PADDLE_SOURCE=str(tmp_path))
    assert done.stderr.splitlines()[-1].startswith(f"Not run: {tmp_path}/python/paddle/tensorrt")
    assert "ConverterReach" not in script and "class Layer" not in script


@pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
def test_a_script_that_cannot_run_says_why_with_no_traceback(run, tmp_path):
    """TensorRT is missing or, where it is installed, the converters are."""
    (package := tmp_path / "python/paddle/tensorrt").mkdir(parents=True)
    (package / "__init__.py").write_text("import no_such_module")
    done = run(plain_script("pir-network", stored("healthy/conv2d")), PADDLE_SOURCE=str(tmp_path))
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert re.search("Not run: .*No module named '(tensorrt|no_such_module)'", done.stderr)


def test_a_script_that_lacks_a_gpu_says_so_and_does_not_seem_to_reproduce(run):
    done = run(plain_script("paddle-trt", stored("healthy/conv2d")), CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert done.stderr.splitlines()[-1] == "Not run: NVIDIA's driver is missing, or shows no GPU."


def test_a_tensorrt_script_links_the_wheels_libraries(run, tmp_path):
    wheel = tmp_path / "hidden" / "tensorrt"
    wheel.mkdir(parents=True)
    (wheel / "libnvinfer.so.8").write_text("from the wheel")
    finding = Finding(op="conv2d", outcome=Outcome.PASS, backend="paddle-trt")
    launcher = reproducer_script(finding, stored("healthy/conv2d")).partition("import numpy")[0]
    probe = (
        "paths = os.environ['LD_LIBRARY_PATH'].split(':')\n"
        "print(Path(paths[0], 'libnvinfer.so').read_text(), paths[1], paths[-1])"
    )
    done = run(launcher + probe, LD_LIBRARY_PATH="inherited")
    assert done.stdout == f"from the wheel {wheel} inherited\n"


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
