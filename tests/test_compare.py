"""Tolerances, with the real reference's estimate of each op's arithmetic."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import unary_case
from hypothesis import given, settings
from hypothesis import strategies as st

from trt_ut import Case, OpConfig, Tolerance
from trt_ut.oracle.compare import Expectation


def differs(executor, case, actual):
    prepared = executor.prepare(case)
    dtypes = prepared.job.output_dtypes
    expectation = Expectation(case, 0, prepared.expected[0], prepared.magnitudes[0], dtypes)
    if isinstance(actual, list | float):
        actual = np.array(actual, dtypes["y"])
    return expectation.compare({"y": actual})[0]


def test_a_masked_element_of_a_softmax_may_be_zero_where_paddle_floors_it(executor):
    case = unary_case("softmax", [0.0, -1e4], axis=-1)
    assert executor.prepare(case).expected[0]["y"][1] > 1e-28
    assert not differs(executor, case, [1.0, 0.0])
    assert differs(executor, case, [1.0, 1e-26])


def test_cancellation_raises_no_alarm_but_a_dropped_term_does(executor):
    case = unary_case("reduce_sum", [1000.0, 0.25, -1000.0], dim=[0])
    assert differs(executor, case, 0.2501) is None
    assert differs(executor, case, 0.0).kind == "values"


def test_a_long_product_may_accumulate_in_half_but_not_lose_terms(executor):
    """TensorRT's sum of 768 positive terms was 0.44% off."""
    feed = {"x": np.ones((128, 768), np.float16), "w": np.ones((768, 2), np.float16)}
    op = OpConfig("matmul_v2", {"X": ["x"], "Y": ["w"]}, {"Out": ["y"]}, {})
    case = Case([op], ["y"], [feed], precision="fp16")
    assert differs(executor, case, np.full((128, 2), 771.5, np.float16)) is None
    assert differs(executor, case, np.full((128, 2), 768 - 16, np.float16)).kind == "values"


def test_a_long_norm_may_be_exact_but_not_lose_a_term(executor):
    """Native Paddle adds one term at a time, so equal terms round the same way each time."""
    x = np.full(1000, 0.7, np.float32)
    case = unary_case("p_norm", x, porder=0.5, axis=0)
    exact = float(x[0]) * 1000**2
    assert abs(executor.prepare(case).expected[0]["y"] / exact - 1) > 1e-5
    assert differs(executor, case, exact) is None
    assert differs(executor, case, float(x[0]) * 999**2).kind == "values"


def test_a_long_softmax_may_be_exact_but_gains_nothing_where_paddle_is(executor):
    """Beside one large term, native Paddle's sum rounds the small ones away."""
    x = np.zeros((4096, 2), np.float32)
    x[0, 0] = 12
    case, terms = unary_case("softmax", x, axis=0), np.exp(np.float64(x))
    exact = np.float32(terms / terms.sum(0))
    assert abs(executor.prepare(case).expected[0]["y"][0, 0] / exact[0, 0] - 1) > 2e-5
    assert differs(executor, case, exact) is None
    for factors in ([1.0005, 1], [1, 1.00002]):
        assert differs(executor, case, exact * np.float32(factors)).kind == "values"


def test_a_long_layer_norm_may_be_off_by_the_rounding_of_its_variance(executor):
    """Over 8,192 values with many ties, Paddle 2.6's own result was 3.4e-5 of itself off."""
    x = np.resize(np.float32([-3, 3]), (1, 8192))
    case = unary_case("layer_norm", x, output="Y", begin_norm_axis=1, epsilon=1e-3)
    exact = x / np.sqrt(9.001)
    assert differs(executor, case, np.float32(exact * (1 + 3.4e-5))) is None
    assert differs(executor, case, np.float32(exact * 1.0005)).kind == "values"


def test_the_values_of_integers_are_not_taken_for_a_count_of_terms(executor):
    x = np.array([40_000, 50_000], np.int32)
    case = unary_case("reduce_sum", x, dim=[0], in_dtype=2, out_dtype=5)
    assert executor.prepare(case).magnitudes[0]["y"] == pytest.approx(90_000)


def test_nudges_of_two_inputs_cannot_cancel(executor):
    """In x * s - 2 with x * s near 2, opposite nudges of x and s would hide the product's size."""
    feed = {"x": np.full(200, 2.0, np.float32), "s": np.ones(1, np.float32)}
    op = OpConfig("scale", {"X": ["x"], "ScaleTensor": ["s"]}, {"Out": ["y"]}, {"bias": -2.0})
    prepared = executor.prepare(Case([op], ["y"], [feed]))
    assert prepared.magnitudes[0]["y"] == pytest.approx(np.full(200, 3.0), abs=1.05)


def test_a_tiny_wrong_output_still_shows(executor):
    case = unary_case("relu", [1e-7, 5.0])
    assert differs(executor, case, [0.0, 5.0]).worst[0].index == [0]


def test_a_sigmoid_made_of_an_approximate_tanh_passes_and_a_coarser_one_does_not(executor):
    x = np.float32([-12.0, -5.0, -0.5, 3.0])
    for op, gate in (("sigmoid", 1.0), ("silu", np.clip(x, -2, 2))):
        case, exact = unary_case(op, x), (x if op == "silu" else 1) / (1 + np.exp(-x))
        assert differs(executor, case, np.float32(exact + 4e-6 * gate)) is None
        assert differs(executor, case, np.float32(exact + 2e-5 * gate)).kind == "values"


def test_tan_near_a_pole_may_err_as_if_its_input_were_rounded(executor):
    """The pole is 0.0002 from the input. TensorRT gave the tangent of a number 0.0006 away."""
    case = unary_case("tan", [-8713.207, 1.0])
    assert differs(executor, case, [-1304.0658, 1.5574077]) is None
    assert differs(executor, case, [-1304.0658, 1.5575]).worst[0].index == [1]


def test_a_jump_earns_no_allowance(executor):
    case = unary_case("floor", [1.0, 3.0], precision="fp16")
    assert differs(executor, case, [0.0, 2.0]).wrong == 2


def test_integers_shapes_and_dtypes_are_exact(executor):
    big = np.array([2**30, 1], np.int32)
    case = unary_case("assign", big)
    assert differs(executor, case, big) is None
    assert differs(executor, case, big + np.int32([1, 0])).excess is None
    assert differs(executor, case, big[None]).kind == "shape"
    assert differs(executor, case, big.astype(np.int64)).kind == "dtype"


def test_nan_and_infinity_must_match_in_place(executor):
    case = unary_case("log", [-1.0, 0.0, 1.0])
    assert differs(executor, case, [np.nan, -np.inf, 0.0]) is None
    for wrong in ([0.0, -np.inf, 0.0], [np.nan, np.inf, 0.0], [np.nan, -np.inf, np.nan]):
        assert differs(executor, case, wrong).wrong == 1


def test_half_inputs_give_half_outputs_that_may_overflow_only_past_halfs_range(executor):
    case = unary_case("exp", np.array([12.0, 10.0], np.float16), precision="fp16")
    assert differs(executor, case, np.array([np.inf, 22026], np.float16)) is None
    assert differs(executor, case, np.array([np.inf, np.inf], np.float16)).wrong == 1
    assert differs(executor, case, np.array([162755, 22026], np.float32)).kind == "dtype"
    assert differs(executor, case, np.array([162755, 20000], np.float32)).kind == "values"


def test_any_of_several_tied_indices_is_right(executor):
    case = unary_case("arg_max", [[3.0, 1.0, 3.0]], axis=1, dtype=2)
    assert [differs(executor, case, [i]) is None for i in (0, 1, 2, 3, -1)] == [
        True,
        False,
        True,
        False,
        False,
    ]
    top = OpConfig("top_k_v2", {"X": ["x"]}, {"Out": ["v"], "Indices": ["y"]}, {"k": 2, "axis": 1})
    case = replace(case, ops=[top])
    assert differs(executor, case, [[2, 0]]) is None
    assert differs(executor, case, [[0, 0]]).kind == "values"


@pytest.mark.parametrize(
    ("got", "kind"), [([0, 1], "dtype"), ([1, 1], "values"), ([2, 1], "dtype")]
)
def test_a_wrong_dtype_hides_no_wrong_value_that_can_be_told(executor, got, kind):
    case = unary_case("logical_not", np.array([True, False]))
    assert differs(executor, case, np.int32(got)).kind == kind


def test_a_dtype_that_explains_the_wrong_values_is_the_difference(executor):
    case = unary_case("relu", np.float32([0.5, 1.5]))
    assert differs(executor, case, np.int32([0, 1])).kind == "dtype"


def test_padded_detections_are_right_only_where_the_model_asks_for_them(executor):
    def case(eta):
        attrs = {"background_label": -1, "score_threshold": 0.25, "nms_top_k": 3, "keep_top_k": 3}
        inputs = {"BBoxes": ["boxes"], "Scores": ["scores"]}
        op = OpConfig("multiclass_nms", inputs, {"Out": ["y"]}, {**attrs, "nms_eta": eta})
        feed = {"boxes": np.float32([[[0, 0, 1, 1]]]), "scores": np.float32([[[0.5], [0.75]]])}
        return Case([op], ["y"], [feed])

    best, second, filler = [1, 0.75, 0, 0, 1, 1], [0, 0.5, 0, 0, 1, 1], [-1, 0, 0, 0, 0, 0]
    assert differs(executor, case(1.1), np.float32([[best, second, filler]])) is None
    assert differs(executor, case(1.1), np.float32([best, second, filler])) is None
    assert differs(executor, case(1.1), np.float32([best, second])).kind == "values"
    assert differs(executor, case(1.1), np.float32([[best, filler, filler]])).kind == "shape"
    assert differs(executor, case(1.1), np.float32([[best, best, filler]])).kind == "values"
    assert differs(executor, case(1.0), np.float32([[best, second, filler]])).kind == "shape"


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(2, 400), st.integers(0, 999), st.sampled_from([0.0, 1.0]))
def test_a_sum_in_half_in_any_order_passes(executor, count, seed, shift):
    rng = np.random.default_rng(seed)
    x = (rng.uniform(-1, 1, count) + shift).astype(np.float16)
    total = np.float16(0)
    for term in rng.permutation(x):
        total += term
    case = unary_case("reduce_sum", x, precision="fp16", dim=[0])
    assert differs(executor, case, np.asarray(total)) is None


def test_an_override_needs_a_reason_and_replaces_the_table(executor):
    with pytest.raises(ValueError, match="reason"):
        Tolerance(0.1, 0.0, " ")
    case = unary_case("relu", [1.0])
    assert 9 < differs(executor, case, [1.0001]).excess < 11
    assert (
        differs(executor, replace(case, tolerance=Tolerance(1e-3, 0.0, "a test")), [1.0001]) is None
    )
