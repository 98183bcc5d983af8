"""Large and empty cases, and the ranks of the inputs that hold sizes."""

import itertools

import numpy as np
import pytest
from helpers import CASES, built_in, start
from test_scan import scan

import trt_ut as t
from trt_ut.core.features import extent_of


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime") as started:
        yield started


def sample(op, extent):
    first = itertools.islice(built_in(op).candidates(), 25)
    return [each.case for each in first if extent_of(each.case) == extent]


@pytest.mark.parametrize(
    "op", ["conv2d", "matmul_v2", "layer_norm", "pool2d", "softmax", "reduce_sum"]
)
def test_the_sample_has_three_large_cases_that_paddle_takes(executor, op):
    cases = [case for case in sample(op, "large") if case.value_mix != "huge"]
    assert [case.precision for case in cases] == ["fp32", "fp16", "fp32"]
    assert all(executor.prepare(case, magnitudes=False).job for case in cases)


def test_a_large_size_is_never_below_its_dims_min():
    """A convolution's min is the length of its dilated window."""
    draw = t.Draw(lambda strategy: 0)
    draw.large = True
    dims = draw.enlarge([t.Dim(5, 6, 9)] * 2, (4, 28))
    assert [(dim.min, dim.opt, dim.max) for dim in dims] == [(5, 5, 6), (5, 28, 29)]


@pytest.mark.parametrize("op", ["relu", "argsort", "layer_norm", "concat"])
def test_the_sample_has_a_case_with_one_empty_feed_and_it_is_judged(executor, op):
    (case,) = sample(op, "empty")
    assert sum(any(not array.size for array in feed.values()) for feed in case.feeds) == 1
    assert executor.judge(case, "onnxruntime").outcome in ("pass", "declined")
    assert executor.prepare(case).job


def test_a_scan_of_tile_draws_the_scalar_repeat(executor):
    stored = t.load_case(CASES / "faults" / "tile_scalar_repeat.json")
    cases = [case for case in sample("tile", "small") if case.has("RepeatTimes")]
    scalar = [case for case in cases if case.input("RepeatTimes").rank != 1]
    faults = {executor.judge(case, "onnxruntime").signature for case in scalar}
    assert executor.judge(stored, "onnxruntime").signature in faults


def test_a_bug_that_small_cases_have_too_is_reported_small():
    class Cumsum(t.TrtLayerAutoScanTest):
        op = "cumsum"
        large_cases = True

        def sample_program(self, draw):
            shape = draw.enlarge(draw(t.shapes(2)), (128, 256))
            return self.program(X=t.TensorConfig(tuple(shape)), axis=0, reverse=True)

    with start("faulty-cumsum") as faulty:
        _, report = scan(faulty, Cumsum, examples=5, precision=("fp32",))
    (finding,) = report.findings
    assert finding.features["extent"] == "small" and 3 in finding.ranks


def test_sizes_that_must_not_be_empty_never_are():
    cases = [each.case for each in itertools.islice(built_in("layer_norm").candidates(), 700)]
    empty = [case for case in cases if extent_of(case) == "empty"]
    assert len(empty) == 3
    for case in empty:
        assert np.prod(case.ranges["x"].min[case.attrs["begin_norm_axis"] :]) > 0
