"""Fusion patterns, and the backend of Paddle's passes alone."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from helpers import CASES, built_in, chain, cli, results_in, start, unary_case
from trt_ut.test_cases.uncovered import REACHED_BY_PATTERNS, WITHOUT_PATTERN

from trt_ut import DeclinedError, Outcome, load_case, scan_op
from trt_ut.authoring.loading import suite_classes
from trt_ut.backends.paddle.passes import PASSES
from trt_ut.backends.paddle.trt import _check_converted
from trt_ut.bugs.store import built_in_entries
from trt_ut.core.features import features_of
from trt_ut.core.files import dump_case
from trt_ut.core.verdict import Verdict
from trt_ut.oracle.compare import Expectation
from trt_ut.triage.attribution import attribute
from trt_ut.triage.reduce import Reducer

GRAPHS = CASES / "graphs"
SHUFFLE = "shuffle_channel_detect_pass"


@pytest.fixture(scope="module")
def executor():
    with start("paddle-passes", "onnxruntime") as running:
        yield running


def test_a_case_passes_only_if_a_pass_changed_it(executor):
    fused = load_case(GRAPHS / "conv_bn_relu.json")
    assert executor.judge(fused, "paddle-passes").outcome is Outcome.PASS
    plain = executor.judge(load_case(GRAPHS / "matmul_add_relu.json"), "paddle-passes")
    assert (plain.outcome, plain.detail) == (Outcome.DECLINED, "no pass changed the program")


def test_a_pattern_passes_only_if_its_own_pass_changed_it(executor):
    case = load_case(GRAPHS / "conv_bn_relu.json")
    own, other = (replace(case, pattern=p) for p in ("conv_bn_fuse_pass", "constant_folding_pass"))
    assert executor.judge(own, "paddle-passes").outcome is Outcome.PASS
    verdict = executor.judge(other, "paddle-passes")
    assert verdict.detail == "constant_folding_pass left the program as it was"
    assert executor.judge(own, "onnxruntime").outcome is Outcome.SKIPPED


def test_reduce_names_the_pass_and_its_script_fails(tmp_path):
    file = GRAPHS / "conv_bn_shared_filter.json"
    assert cli("reduce", file, "--backend=paddle-passes", cwd=tmp_path).returncode == 1
    report = tmp_path / "trt-ut-report"
    (finding,) = results_in(report)["findings"]
    assert finding["op"] == "conv_bn_fuse_pass"
    assert finding["trigger"]["requires"]["conv2d:Filter.shared"] == ["True"]
    assert load_case(report / finding["case"]).passes == ["conv_bn_fuse_pass"]
    script = subprocess.run([sys.executable, report / finding["reproducer"]], capture_output=True)
    assert b"has wrong values" in script.stderr


def test_a_file_says_format_2_only_if_it_chooses_passes(executor):
    stored = load_case(CASES.parent / "format-2" / "one_pass.json")
    assert dump_case(stored).startswith('{"format":2,')
    assert executor.judge(stored, "paddle-passes").outcome is Outcome.MISMATCH
    assert dump_case(replace(stored, passes=None)).startswith('{"format":1,')


@pytest.mark.parametrize(
    ("name", "outcome"), [("conv_bn_fuse_pass", "mismatch"), ("identity_op_clean_pass", "crash")]
)
def test_a_default_scan_finds_the_real_bugs_by_itself(tmp_path, name, outcome):
    options = ("--backend=paddle-passes", "--no-known-bugs", "--examples=12")
    assert cli("--op", name, *options, cwd=tmp_path).returncode == 1
    findings = results_in(tmp_path / "trt-ut-report")["findings"]
    assert (name, outcome) in [(each["op"], each["outcome"]) for each in findings]


@cache
def ranked(name):
    return [each.case for each in built_in(name).candidates().first_pool()]


@pytest.mark.parametrize(
    "bug",
    [
        "conv_bn_fuse_pass-shared-variance",
        "conv_bn_fuse_pass-overwritten-weight",
        "shuffle_channel_detect_pass-first-shape",
        "shuffle_channel_detect_pass-last-shape",
        "shuffle_channel_detect_pass-overwritten-input",
    ],
)
def test_a_default_scan_draws_the_bugs_of_each_general_rule(executor, bug):
    name = bug.split("-")[0]
    (entry,) = (each for each in built_in_entries(name) if each.path.stem == bug)
    verdicts = (executor.judge(case, "paddle-passes") for case in ranked(name)[:100])
    judged = islice((each for each in verdicts if each.outcome.judged), 25)
    assert any(each.outcome is Outcome.MISMATCH and entry.when(each.case) for each in judged)


def test_each_weight_is_shared_with_an_op_before_the_pattern_and_after_it():
    sides = {
        (op.inputs["Y"][0], index == 0)
        for case in ranked("conv_bn_fuse_pass")
        for index, op in enumerate(case.ops)
        if op.type == "elementwise_sub"
    }
    assert {before for _, before in sides} == {True, False}
    assert len({name for name, _ in sides}) == 5


def test_an_operand_that_runs_past_the_last_dim_is_refused_before_paddle_sees_it(executor):
    """Paddle would write out of bounds, and a near miss can be such a program."""
    add = ("elementwise_add", {"axis": 2}, {"Y": ["w"]})
    case = chain(np.ones((2, 2, 4), np.float32), add, weights={"w": np.ones((4, 1), np.float32)})
    assert "at axis 2 runs past the last dim" in executor.prepare(case).detail


def test_blocked_cases_do_not_end_a_scan_of_the_passes_alone():
    """The pass still runs on each near miss, and may crash."""
    (op,) = scan_op("preln_residual_bias_fuse_pass", "paddle-passes", examples=4).ops
    assert op.outcomes[Outcome.BLOCKED] > 16


def test_static_cases_are_not_put_last():
    first = [case for name in ("conv_bn_fuse_pass", SHUFFLE) for case in ranked(name)[:25]]
    assert sum(not case.dynamic for case in first) >= 15


def test_near_misses_of_each_kind_come_from_the_general_rules():
    cases = [*ranked(SHUFFLE), *ranked("conv_bn_fuse_pass")]
    seen = {pair for case in cases for pair in features_of(case).items()}
    assert {
        ("conv2d:Filter", "input"),
        ("conv2d:Filter.shared", "True"),
        ("batch_norm:X.shared", "True"),
        ("batch_norm:data_layout", "NHWC"),
        ("batch_norm#2:X", "computed"),
        ("reshape2:Shape", "weight"),
    } <= seen
    assert len({value for feature, value in seen if feature == "transpose2:axis"}) > 1


def test_the_default_sample_spreads_a_bias_along_each_axis():
    sample = built_in("conv_elementwise_add_fuse_pass").candidates().between(0, 25)
    ranks = {each.case.weights["w2"].ndim for each in sample if "w2" in each.case.weights}
    assert ranks == {0, 1, 2, 3}


def test_each_pass_has_a_pattern_or_a_reason():
    patterns = {test.op for _, test in suite_classes() if test.pattern}
    excused = {name for names in WITHOUT_PATTERN.values() for name in names}
    assert patterns.isdisjoint(excused)
    assert set(PASSES) - excused == patterns >= set(REACHED_BY_PATTERNS.values())


def test_the_passes_alone_tell_their_fault_from_a_converter_s():
    failing = {"paddle-trt": Outcome.MISMATCH, "onnx-trt": Outcome.PASS}
    assert attribute(failing | {"paddle-passes": Outcome.PASS}) == "Paddle's TensorRT converter"
    assert attribute(failing | {"paddle-passes": Outcome.MISMATCH}) == "Paddle's rewriting passes"


def test_any_op_of_a_chain_that_stays_outside_the_engine_declines_it():
    case = load_case(GRAPHS / "matmul_add_relu.json")
    _check_converted(case, 1, [])
    with pytest.raises(DeclinedError, match="relu was left to Paddle"):
        _check_converted(case, 1, ["relu"])


def test_a_program_with_no_op_left_is_not_declined_before_it_has_run():
    assert _check_converted(load_case(GRAPHS / "matmul_add_relu.json"), 0, []) is None


@pytest.mark.parametrize(("wrong", "blamed"), [([2.0], []), ([], ["b"])])
def test_with_the_values_blocked_without_it_a_pass_is_blamed_only_for_a_shape(wrong, blamed):
    def judge(case):
        if case.passes is None or "b" in case.passes:
            expectation = Expectation(case, 0, {"y": np.float32([1.0])}, {}, {"y": "float32"})
            difference, _ = expectation.compare({"y": np.float32(wrong)})
            return Verdict(case, Outcome.MISMATCH, stage="run", difference=difference)
        return Verdict(case, Outcome.BLOCKED, stage="reload")

    reduced = Reducer(judge(unary_case("relu", [1.0])), judge, lambda *_: {}, "abc", 60).run()
    assert reduced.culprit.passes == blamed and list(reduced.verdict.case.passes) == ["b"]


@pytest.mark.parametrize(
    ("stage", "without", "reached", "pattern", "blamed"),
    [
        ("build", Outcome.BLOCKED, "build", "", True),
        ("run", Outcome.BLOCKED, "run", "", False),
        ("run", Outcome.BLOCKED, "reload", "", True),
        ("reload", Outcome.BLOCKED, "reload", "", False),
        ("build", Outcome.DECLINED, "build", "b", True),
        ("build", Outcome.DECLINED, "build", "", False),
    ],
)
def test_a_pass_is_blamed_if_the_case_is_sound_without_it(stage, without, reached, pattern, blamed):
    def judge(case):
        if case.passes is None or "b" in case.passes:
            return Verdict(case, Outcome.CRASH, stage=stage)
        return Verdict(case, without, stage=reached)

    case = replace(unary_case("relu", [1.0]), pattern=pattern)
    reduced = Reducer(judge(case), judge, lambda *_: {}, "abc", 60).run()
    assert reduced.culprit.passes == ["b"] * blamed
