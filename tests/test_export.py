"""`export`, and what `replay` says of the backend that showed a finding."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CASES, cli, environment, results_in, start, unary_case
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut import Case, OpConfig, Outcome, UsageError, load_case
from trt_ut.compat.paddle3.export import paddle_test
from trt_ut.core.case import ShapeRange
from trt_ut.core.files import dump_case
from trt_ut.core.options import Options
from trt_ut.core.results import Difference, Element, Finding
from trt_ut.report.reproducer import reproducer_script
from trt_ut.targets.choose import chosen_targets

pytestmark = pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
SOURCE = os.environ.get("PADDLE_SOURCE")
FAULTY = environment(FAULTY_SWAPS="{}")
FINDING = Finding(op="a", id="a-1", outcome=Outcome.BUILD_ERROR, backend="pir-network")


def values(*shape, dtype=np.float32):
    return np.random.default_rng(0).uniform(1, 9, shape).astype(dtype)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """With a finding of a legacy op, whose last dim varies."""
    folder = tmp_path_factory.mktemp("export")
    case = unary_case("softmax", values(1, 2, 2), values(1, 2, 3), axis=2)
    (folder / "case.json").write_text(dump_case(case))
    cli("replay", "case.json", "--backend=faulty-pir", "--report=out", cwd=folder, env=FAULTY)
    return folder / "out", results_in(folder / "out")["findings"][0]["id"]


def exported(case, folder, finding=FINDING):
    """The test's text, and its case as trt_ut runs it."""
    text = paddle_test(finding, case, path := Path(folder, "test_a.py"), 1e-5, 1e-30, 60)
    path.write_text(text)
    (target,) = chosen_targets(Options(), [str(path)])
    return text, next(iter(target.candidates())).case


def mismatch(kind, worst=()):
    shapes = {"expected_shape": [], "actual_shape": [1]}
    dtypes = {"expected_dtype": "float32", "actual_dtype": "int32"}
    found = Difference(kind=kind, output="y", feed=0, worst=list(worst), **shapes, **dtypes)
    return Finding(op="a", id="a-1", outcome=Outcome.MISMATCH, difference=found)


def test_the_exported_test_fails_until_the_fault_is_gone(report, tmp_path):
    done = cli("export", *report, "--as=paddle-test", "--into=new", cwd=tmp_path)
    (path,) = (tmp_path / "new").iterdir()
    assert done.returncode == 0 and path.name in done.stdout
    assert "[1, 2, -1]" in path.read_text()
    scan = path, "--backend=faulty-pir", "-j1", "--no-history"
    assert cli(*scan, cwd=tmp_path, env=FAULTY).returncode == 1
    assert cli(*scan, cwd=tmp_path).returncode == 0


def test_bad_input_is_named_and_nothing_is_overwritten(report, tmp_path):
    def error(*arguments):
        done = cli("export", *arguments, cwd=tmp_path)
        assert done.returncode == 2
        return done.stderr

    assert f"Nearest: {report[1]}" in error(report[0], "softmax", "--as=script")
    assert "results.json" in error("nowhere", report[1], "--as=script")
    assert "gives no scripts" in error(*report, "--as=script")
    mine = tmp_path / f"test_converter_{report[1].replace('-', '_')}.py"
    mine.write_text("mine")
    assert "exists" in error(*report, "--as=paddle-test") and mine.read_text() == "mine"
    assert "not a folder" in error(*report, "--as=paddle-test", "--into", mine)


def test_another_routes_finding_is_a_script_and_no_test(tmp_path):
    old = CASES.parent / "report-format-1"
    assert cli("export", old, "gather-3cff98", "--as=script", cwd=tmp_path).returncode == 0
    assert "FINDING = 'gather" in (tmp_path / "gather-3cff98.py").read_text()
    refused = cli("export", old, "gather-3cff98", "--as=paddle-test", cwd=tmp_path)
    assert refused.returncode == 2 and "Use --as script" in refused.stderr


def convolution(dtype):
    op = OpConfig("conv2d", {"Input": ["x"], "Filter": ["w"]}, {"Output": ["y"]}, {"groups": 1})
    feed, weights = {"x": values(1, 1, 3, 3, dtype=dtype)}, {"w": values(2, 1, 2, 2, dtype=dtype)}
    return Case([op], ["y"], [feed], weights, "fp16" if dtype == np.float16 else "fp32")


def with_int64_weight():
    op = OpConfig("gather", {"X": ["x"], "Index": ["i"]}, {"Out": ["y"]})
    return Case([op], ["y"], [{"x": values(3)}], {"i": np.int64([2, 0])})


@pytest.mark.parametrize(
    ("case", "op"),
    [
        (with_int64_weight(), "gather"),
        (convolution(np.float32), "conv2d"),
        (convolution(np.float16), "conv2d"),
        (unary_case("arg_max", values(2, 3), axis=1, flatten=True), "argmax"),
        (unary_case("reduce_sum", values(2, 3), dim=[-1]), "sum"),
        (unary_case("clip", values(3), min=2.5, max=float("inf")), "clip"),
        (load_case(CASES.parent / "format-2/pir_reshape.json"), "reshape"),
    ],
)
def test_an_exported_test_has_the_op_and_the_tensors_of_its_case(tmp_path, case, op):
    _, again = exported(case, tmp_path)
    assert (again.op.type, again.precision) == (f"pd_op.{op}", case.precision)
    own, read = (
        [(a.dtype, a.tolist()) for a in (*each.feeds[0].values(), *each.weights.values())]
        for each in (case, again)
    )
    assert own == read


def test_the_users_names_stay_text(tmp_path):
    odd = "1'\n__import__('os').abort()"
    case = Case([OpConfig("abs", {"X": [odd]}, {"Out": ["y"]})], ["y"], [{odd: values(2)}])
    text, again = exported(case, tmp_path)
    assert "abort()" not in text and again.op.type == "pd_op.abs"


def test_the_profile_never_shrinks_what_indices_point_into(tmp_path):
    op = OpConfig("gather", {"X": ["x"], "Index": ["i"]}, {"Out": ["y"]})
    profile = {"x": ShapeRange((1,), (2,), (6,)), "i": ShapeRange((1,), (1,), (3,))}
    case = Case([op], ["y"], [{"x": values(4), "i": np.int32([3])}], profile=profile)
    text, again = exported(case, tmp_path)
    assert again.profile["x"] == ShapeRange((4,), (4,), (6,)) and "dynamic_shape_data" in text


@pytest.mark.parametrize(
    ("finding", "line"),
    [
        (mismatch("dtype"), "self.assertEqual(outputs[0].dtype, 'float32')"),
        (mismatch("shape"), "self.assertEqual(outputs[0].shape, ())"),
        (mismatch("values", [Element([0], 1.0, 2.0, 1e-5)]), "check_trt_result()"),
        (mismatch("values", [Element([0], 1.0, 1.00005, 1e-5)]), "(rtol=1e-05, atol=1e-30)"),
    ],
)
def test_the_test_checks_what_paddles_base_class_would_miss(tmp_path, finding, line):
    assert line in exported(unary_case("abs", [1.0]), tmp_path, finding)[0]


def test_what_the_base_class_cannot_express_is_refused(tmp_path):
    ops = [OpConfig(op, {"X": ["x"]}, {"Out": [op]}) for op in ("abs", "exp")]
    with pytest.raises(UsageError, match=r"cannot express it: .* the last op's results"):
        exported(Case(ops, ["abs", "exp"], [{"x": values(2)}]), tmp_path)
    tile = OpConfig("tile", {"X": ["x"], "repeat_times_tensor": ["a", "b"]}, {"Out": ["y"]})
    feed = {"x": values(1, 2), "a": np.int32([2]), "b": np.int32([1])}
    with pytest.raises(UsageError, match=r"functions add pd_op\.stack"):
        exported(Case([tile], ["y"], [feed]), tmp_path)
    norm = OpConfig("layer_norm", {"X": ["x"]}, {"Y": ["out"], "Mean": ["y"]})
    with pytest.raises(UsageError, match="does not return the output"):
        exported(Case([norm], ["y"], [{"x": values(2, 2)}]), tmp_path, mismatch("dtype"))
    translators = Finding(op="a", outcome=Outcome.BUILD_ERROR, summary="TranslationError: no")
    with pytest.raises(UsageError, match="translator"):
        exported(unary_case("abs", [1.0]), tmp_path, translators)


def test_replay_says_if_its_backend_is_not_the_one_that_showed_the_finding(report, tmp_path):
    warning = "it failed on faulty-pir, which this run lacks"
    assert warning in cli("replay", report[0], "--backend=pir-native", cwd=tmp_path).stdout
    assert warning not in cli("replay", report[0], "--backend=faulty-pir", cwd=tmp_path).stdout


@pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")
def test_a_script_reaches_the_converter_and_fails_as_its_finding_says(tmp_path):
    """It is given TensorRT-RTX as pir-network is, since this case fails before any engine."""
    case = unary_case("roll", values(2, 2), shifts=[1], axis=[-1])
    with start("pir-network", paddle_source=SOURCE) as executor:
        assert "but got -1" in executor.judge(case, "pir-network").detail
    last = 'print("Reported:"'
    rtx = (
        "import tensorrt_rtx, trt_ut.network.rtx as rtx\n"
        "sys.modules['tensorrt'] = rtx.as_tensorrt_8(tensorrt_rtx)\n"
    )
    (path := tmp_path / "a.py").write_text(
        reproducer_script(FINDING, case).replace(last, rtx + last)
    )
    done = subprocess.run([sys.executable, path], capture_output=True, text=True)
    assert done.returncode == 1 and "but got -1" in done.stderr, done.stderr
