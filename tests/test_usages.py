"""The usages of a predictor: split over engines, cloned and calibrated."""

import itertools
import json
import math
import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, built_in, start, unary_case
from scripts import host_shape, in_half, stored
from test_kinds import first_cases, sample
from test_reproducer import checking_the_job, finding_of, run  # noqa: F401
from test_scan import scale_module, scan

import trt_ut as t
from trt_ut.authoring.loading import suite_classes
from trt_ut.backends.paddle.calibration import read_ranges, unfit_range
from trt_ut.core.case import USAGES, ShapeRange
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.results import Finding
from trt_ut.core.split import split
from trt_ut.execute.executor import drawing_reference
from trt_ut.oracle.compare import Expectation
from trt_ut.report.reproducer import reproducer_script

RESERVED_USAGES = [usage for usage in USAGES if usage != "unfolded"]


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime", "faulty-usages") as started:
        yield started


@pytest.fixture(scope="module")
def on_gpu():
    with start("paddle-trt") as started:
        yield started


def test_a_scan_of_stack_splits_scalars_and_one_of_reshape_a_shape_tensor(executor):
    (leaving,) = sample("stack", "split-after")
    assert leaving.input("X").rank == 0 and leaving.ops[0].type == "shape"
    assert set(sample("stack", "split-before")[0].input_shapes.values()) == {()}
    jobs = [executor.prepare(case).job for case in sample("reshape2", "split-before")]
    assert any(span.min_value for job in jobs for span in job.crossing.values())


# What Paddle 2.6's teller needs. A search for scalars and integers finds the forms that lack it.
TAKEN = {
    "arg_max": lambda c: "float" in c.input("X").dtype and not c.attrs["flatten"],
    "clip": lambda c: not c.has("Min") and not c.has("Max"),
    "concat": lambda c: not c.has("AxisTensor"),
    "fill_constant": lambda c: not c.op.input_names,
    "reduce_mean": lambda c: c.input("X").dtype == "float32",
    "rnn": lambda c: c.attrs["mode"] == "LSTM" and not c.has("SequenceLength"),
}  # fmt: skip


@pytest.mark.parametrize("op", TAKEN)
def test_a_split_the_clones_and_huge_values_go_to_forms_that_convert(op):
    cases = [case for twist in ("split-after", "clones", "huge") for case in sample(op, twist)]
    assert len(cases) >= 2 and all(case.dynamic and TAKEN[op](case) for case in cases)


def listed(op, case):
    """The outcomes that the op's entries for Paddle-TRT expect of a case."""
    if case.needs_trace:
        case.trace.update(drawing_reference().trace(case))
    bugs = (bug for bug in built_in(op).known_bugs if "paddle-trt" in bug.backends)
    return {bug.signature.outcome for bug in bugs if bug.when(case)}


def test_each_op_that_is_calibrated_lists_the_crash_with_a_profile():
    ops = [test.op for _, test in suite_classes() if test.quantized and not test.pattern]
    assert len(ops) >= 8
    for op in ops:
        entries = [bug for bug in built_in(op).known_bugs if "calibrating thread" in bug.cause]
        (case,) = [case for bug in entries if (case := bug.pinned_case()).dynamic]
        assert listed(op, case) == {"crash"} and not listed(op, replace(case, usage="plain"))


def test_a_stack_of_sizes_is_listed_only_where_its_extra_dim_shows():
    pinned = t.load_case(ROOT / "known_bugs/paddle-2.6/stack-sizes/stack-trt-sizes-mismatch.json")
    trailing = replace(pinned, ops=[*pinned.ops[:-1], replace(pinned.op, attrs={"axis": 0})])
    usages = ("plain", "split-before", "split-after")
    assert [listed("stack", replace(pinned, usage=each)) for each in usages] == [
        {"mismatch"}, {"mismatch"}, {"run-error"},
    ]  # fmt: skip
    assert not any(listed("stack", replace(trailing, usage=each)) for each in usages)


def test_each_tensor_that_crosses_has_a_copy_outside_and_a_range(executor):
    before, after = (replace(host_shape(), usage=u) for u in ("split-before", "split-after"))
    assert executor.prepare(before).job.crossing == {
        f"{name}.from_paddle": span for name, span in before.profile.items()
    }
    assert executor.prepare(after).job.crossing == {
        "out.from_paddle": ShapeRange((2, 4), (2, 6), (2, 6))
    }
    assert [op.type for op in split(before).ops] == [*["assign"] * 4, "reshape2"]
    assert [op.type for op in split(after).ops] == ["reshape2", "assign", "assign"]
    scalar = replace(unary_case("relu", np.ones((), "float32")), usage="split-before")
    assert executor.prepare(scalar).job.crossing == {"x.from_paddle": ShapeRange(*[(1,)] * 3)}


@pytest.mark.parametrize("op", ["conv2d", "stack", "top_k_v2", "set_value"])
def test_native_paddle_passes_each_usage_and_other_backends_skip_it(executor, op):
    cases = [case for case in first_cases(op) if case.usage != "plain"]
    wanted = {usage for usage in RESERVED_USAGES if usage != "calibrated" or op == "conv2d"}
    assert {case.usage for case in cases} == wanted
    for case in cases:
        assert executor.judge(parse_case(dump_case(case)), "faulty-usages").outcome == "pass"
        skipped = executor.judge(case, "onnxruntime")
        assert skipped.outcome == "skipped" and skipped.detail.startswith("onnxruntime has no ")


def with_a_bias():
    return scale_module("values", quantized={"X": None})


def test_skipped_usages_use_up_no_examples():
    with start("onnxruntime") as executor:
        op, _ = scan(executor, with_a_bias(), precision=("fp32",))
    assert op.outcomes["pass"] == 12 and op.outcomes["skipped"] >= 3


def test_a_failure_of_one_usage_shrinks_and_names_it():
    with start("faulty-usages") as executor:
        _, report = scan(executor, with_a_bias(), examples=25)
    needs = sorted(json.dumps(finding.trigger.needs) for finding in report.findings)
    assert needs == sorted(json.dumps({"usage": [usage]}) for usage in RESERVED_USAGES)
    assert {finding.features["X.rank"] for finding in report.findings} == {"1"}


def test_a_worker_that_clones_wear_out_is_replaced(executor):
    pool, case = executor.pool("faulty-usages"), unary_case("relu", [1.0], [-2.0, 3.0])
    for usage, replaced in (("plain", False), ("clones", True)):
        assert executor.judge(case, "faulty-usages").outcome == "pass"
        before = pool.pids()[0]
        assert executor.judge(replace(case, usage=usage), "faulty-usages").outcome == "pass"
        assert (before not in pool.pids()) == replaced


def test_only_a_file_with_a_usage_has_format_3():
    case = unary_case("relu", [1.0])
    clones = replace(case, usage="clones")
    assert [json.loads(dump_case(each))["format"] for each in (case, clones)] == [1, 3]
    assert parse_case(dump_case(clones)).fingerprint == clones.fingerprint != case.fingerprint


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"usage": "threads"}, "'threads' is not one of plain, split-before"),
        ({"usage": "calibrated"}, "needs the precision int8"),
        ({"usage": "split-after", "profile": None}, "needs a profile"),
        ({"usage": "clones", "device_inputs": ("x",)}, "needs every input on the host"),
    ],
)
def test_a_usage_that_does_not_fit_its_case_is_refused(changes, problem):
    with pytest.raises(t.UsageError, match=f"usage: .*{problem}"):
        parse_case(dump_case(replace(unary_case("relu", [1.0]), **changes)))


@pytest.mark.parametrize("op", ["conv2d", "matmul_v2", "pool2d", "elementwise_add"])
@pytest.mark.parametrize("reach", [0.985, 4.9])
def test_calibrated_rounding_passes_and_a_doubled_scale_does_not(executor, op, reach):
    for case in sample(op, "calibrated"):
        right = executor.prepare(case)

        def rounded(arrays, largest=right.job.largest):
            steps = {name: reach * largest[name] / 127 for name in arrays}
            return {
                n: np.clip(np.rint(a / steps[n]), -127, 127) * steps[n] for n, a in arrays.items()
            }

        coarse = replace(case, feeds=[*map(rounded, case.feeds)], weights=rounded(case.weights))
        caught = False
        for index, outputs in enumerate(executor.prepare(coarse).expected):
            wanted = right.expected[index], right.magnitudes[index], right.job.output_dtypes
            compare = Expectation(case, index, *wanted).compare
            assert compare(rounded(outputs))[0] is None
            caught |= bool(compare({name: 2 * a for name, a in outputs.items()})[0])
        assert caught


@pytest.mark.parametrize(
    ("x", "y", "unfit"), [(4, 4, None), (1, 4, "x"), (4, 11, "y"), (4, None, "y")]
)
def test_values_are_judged_only_within_the_calibrated_ranges(executor, tmp_path, x, y, unfit):
    case = replace(unary_case("abs", [2.0, -1.0], precision="int8"), usage="calibrated")
    rows = {"x": x, "y_subgraph_3": y}.items()
    lines = [f"{name}: {struct.pack('>f', size / 127).hex()}\n" for name, size in rows if size]
    (tmp_path / "trt_calib_1").write_text("".join(["TRT-8503-EntropyCalibration2\n", *lines]))
    ranges = read_ranges(tmp_path)
    reason = unfit_range(ranges, executor.prepare(case).job)
    assert math.isclose(ranges["x"], x, rel_tol=1e-6) and (reason and reason.split()[-1]) == unfit


def script_of(case):
    return reproducer_script(Finding(op="a", outcome=t.Outcome.PASS, backend="paddle-trt"), case)


@pytest.mark.parametrize("usage", ["split-before", "split-after"])
def test_a_script_has_the_scans_split_program_and_ranges(executor, run, usage):  # noqa: F811
    case = replace(host_shape(), usage=usage)
    job = executor.prepare(case).job
    ranges = {name: (r.min, r.opt, r.max) for name, r in {**case.profile, **job.crossing}.items()}
    checks = [
        f"job.model.program == {job.model.program!r}",
        f"{{name: (r.min, r.opt, r.max) for name, r in job.case.ranges.items()}} == {ranges!r}",
        f"list(job.crossing) == {list(job.crossing)!r}",
    ]
    done = run(checking_the_job(script_of(case), checks))
    assert done.returncode == 0, done.stderr


def test_the_script_of_each_usage_defines_the_names_that_it_uses(tmp_path):
    cases = [in_half(stored("healthy/conv2d")), host_shape()]
    for n, (case, usage) in enumerate(itertools.product(cases, USAGES)):
        (tmp_path / f"{n}.py").write_text(script_of(replace(case, usage=usage)))
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F"]
    done = subprocess.run([*command, str(tmp_path)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("usage", "engines"), [("split-before", 3), ("split-after", 2), ("clones", 1)]
)
def test_tensorrt_passes_a_shape_tensor_in_each_usage(on_gpu, run, usage, engines):  # noqa: F811
    case = replace(host_shape(), usage=usage)
    verdict = on_gpu.judge(case, "paddle-trt")
    assert (verdict.outcome, verdict.comparisons) == ("pass", 2), verdict.detail
    assert verdict.nodes[0] == engines
    done = run(script_of(case))
    assert done.returncode == 0, done.stderr


@pytest.mark.gpu
@pytest.mark.parametrize("usage", ["split-before", "split-after", "clones"])
def test_tensorrt_shows_a_wrong_converter_in_each_usage(on_gpu, usage):
    case = replace(stored("paddle-trt/cumsum_reverse"), usage=usage)
    assert on_gpu.judge(case, "paddle-trt").outcome == "mismatch"


@pytest.mark.gpu
def test_calibration_with_a_profile_crashes_and_so_does_its_script(on_gpu, run):  # noqa: F811
    """Paddle's calibrating thread is not given the profile."""
    (case,) = [case for case in sample("conv2d", "calibrated") if case.dynamic]
    finding = finding_of(on_gpu, case, "paddle-trt")
    assert finding.outcome == "crash", finding.summary
    assert run(reproducer_script(finding, case)).returncode < 0
