"""Huge and non-finite values, forms that a module must draw, and the usages of a predictor."""

import itertools
import json
import math
import operator
import struct
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import ROOT, built_in, start, unary_case
from test_reproducer import checking_the_job, finding_of, host_shape, in_half, run, stored  # noqa: F401
from test_scan import scale_module, scan

import trt_ut as t
from trt_ut.authoring.loading import suite_classes
from trt_ut.backends.paddle.calibration import read_ranges, unfit_range
from trt_ut.core.case import USAGES, ShapeRange
from trt_ut.core.features import extent_of
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.options import Options
from trt_ut.core.results import Finding
from trt_ut.core.split import split
from trt_ut.execute.executor import drawing_reference
from trt_ut.oracle.compare import Expectation
from trt_ut.report.reproducer import reproducer_script
from trt_ut.targets.op_module import OpTarget

RESERVED_USAGES = [usage for usage in USAGES if usage != "unfolded"]


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime", "faulty-usages") as started:
        yield started


@cache
def first_cases(op, seed=0):
    return [each.case for each in itertools.islice(built_in(op, seed=seed).candidates(), 25)]


def sample(op, twist, seed=0):
    return [case for case in first_cases(op, seed) if twist in (case.value_mix, case.usage)]


@pytest.mark.parametrize("op", ["layer_norm", "group_norm", "softmax", "reduce_mean", "pool2d"])
def test_huge_values_come_small_and_large_and_the_results_fit_half(executor, op):
    cases = sample(op, "huge")
    assert [(c.precision, extent_of(c)) for c in cases] == [("fp16", "small"), ("fp16", "large")]
    for case in cases:
        assert 20_000 < abs(case.input("X").values).max() < 65504
        results = [a for outputs in executor.prepare(case).expected for a in outputs.values()]
        assert max(abs(a).max() for a in results) < 65504


@pytest.mark.parametrize("op", ["layer_norm", "p_norm", "matmul"])
def test_a_step_that_overflows_half_fails_and_passes_in_single_precision(executor, op):
    for case in sample(op, "huge"):
        assert executor.judge(case, "onnxruntime").outcome == "mismatch"
        feeds = [{k: a.astype("float32") for k, a in feed.items()} for feed in case.feeds]
        weights = {name: a.astype("float32") for name, a in case.weights.items()}
        single = replace(case, precision="fp32", feeds=feeds, weights=weights)
        assert executor.judge(single, "onnxruntime").outcome == "pass"


def test_an_overflow_shrinks_to_a_small_case_that_needs_huge_values():
    class Norm(t.TrtLayerAutoScanTest):
        op = "p_norm"
        huge_cases = large_cases = True

        def sample_program(self, draw):
            shape = draw.enlarge(draw(t.shapes(2)), (8, 4096))
            values = t.Values() if draw.values == "huge" else t.Values(-2, 2, gap=0.125)
            return self.program(X=t.TensorConfig(shape, values=values), porder=2.0, axis=1)

    with start("onnxruntime") as executor:
        _, report = scan(executor, Norm, examples=14)
    (finding,) = report.findings
    assert (finding.ranks, finding.features["extent"]) == ([4, 13], "small")
    assert finding.trigger.needs == {"precision": ["fp16"], "values": ["huge"]}


IEEE = {
    "equal": operator.eq, "not_equal": operator.ne, "less_equal": operator.le,
    "greater_than": operator.gt, "where": np.where, "isnan_v2": np.isnan, "acosh": np.arccosh,
    "asinh": np.arcsinh, "rsqrt": lambda x: x**-0.5, "logical_not": np.logical_not,
}  # fmt: skip


@pytest.mark.parametrize("op", IEEE)
def test_nan_and_infinities_are_drawn_and_the_reference_follows_ieee(executor, op):
    seen = set()
    for case in first_cases(op):
        operands = [case.input(slot) for slot in case.op.inputs]
        odd = {str(x) for each in operands for x in each.values[~np.isfinite(each.values)]}
        if not odd or case.attrs.get("axis", -1) != -1:
            continue
        seen |= odd
        for index, outputs in enumerate(executor.prepare(case).expected):
            wanted = IEEE[op](*(each.arrays[index].astype(float) for each in operands))
            np.testing.assert_allclose(outputs["out"] * 1.0, wanted * 1.0, 1e-5, 1e-6)
    assert seen >= {"nan", "inf"}


def test_no_nan_or_infinity_is_cast_to_an_integer():
    cases = [case for seed in range(4) for case in sample("cast", "non-finite", seed)]
    assert len(cases) == 4 and {case.attrs["out_dtype"] for case in cases} <= {0, 4, 5, 6}


@pytest.mark.parametrize(("op", "mix"), [("where", "non-finite"), ("relu", "infinite")])
def test_a_converter_that_loses_a_nan_or_an_infinity_is_caught(executor, op, mix):
    (case,) = sample(op, mix)
    prepared = executor.prepare(parse_case(dump_case(case)))
    right, dtypes = prepared.expected[0], prepared.job.output_dtypes
    compare = Expectation(case, 0, right, prepared.magnitudes[0], dtypes).compare
    assert compare(right)[0] is None
    assert compare({"out": np.nan_to_num(right["out"])})[0].kind == "values"


@pytest.mark.parametrize("op", ["pool2d", "pool3d"])
def test_adaptive_pooling_has_a_height_and_a_width_that_vary(executor, op):
    adaptive = [c for c in first_cases(op) if c.attrs["adaptive"] and not c.attrs["global_pooling"]]
    varying = [case for case in adaptive if case.input("X").shape[-2:] == (-1, -1)]
    assert {max(case.attrs["ksize"]) > 1 for case in varying} == {False, True}
    assert all(executor.prepare(case).job for case in varying)


def test_a_form_that_the_pool_lacks_is_searched_for_and_can_be_recalled():
    class Rare(t.TrtLayerAutoScanTest):
        op = "scale"
        must_draw = [lambda case: case.attrs["bias"] == 7]

        def sample_program(self, draw):
            return self.program(X=t.TensorConfig((2,)), bias=float(draw.integer(0, 499)))

    target = OpTarget(Rare, Options(seed=1))
    ranked, later = target.candidates(), target.candidates()
    assert not any(each.case.attrs["bias"] == 7 for each in ranked.unranked())
    assert ranked.first_pool()[6].case.attrs["bias"] == 7
    later.recalled = ranked.ranking
    assert next(later.between(6, 7)).case.attrs["bias"] == 7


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


@pytest.fixture(scope="module")
def on_gpu():
    with start("paddle-trt") as started:
        yield started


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


@pytest.mark.gpu
@pytest.mark.parametrize("op", ["where", "less_than"])
def test_tensorrt_compares_and_picks_non_finite_values(on_gpu, op):
    (case,) = sample(op, "non-finite")
    verdict = on_gpu.judge(case, "paddle-trt")
    assert verdict.outcome == "pass", verdict.detail


@pytest.mark.gpu
@pytest.mark.parametrize("op", ["layer_norm", "softmax"])
def test_tensorrt_is_judged_on_huge_values(on_gpu, op):
    verdict = on_gpu.judge(sample(op, "huge")[0], "paddle-trt")
    assert verdict.outcome.judged and verdict.comparisons == 8, verdict.detail
