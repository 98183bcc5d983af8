"""Huge and non-finite values, and forms that a module must draw."""

import itertools
import operator
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import built_in, start
from test_scan import scan

import trt_ut as t
from trt_ut.core.features import extent_of
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.options import Options
from trt_ut.oracle.compare import Expectation
from trt_ut.targets.op_module import OpTarget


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


@pytest.mark.usefixtures("one_batch")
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


@pytest.fixture(scope="module")
def on_gpu():
    with start("paddle-trt") as started:
        yield started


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
