"""The trace, and the allowance of a chain of ops."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import chain, start

from trt_ut import OpConfig, Outcome
from trt_ut.core.features import features_of
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.graph import cut
from trt_ut.oracle.compare import Expectation

X = np.linspace(0.5, 1.5, 12, dtype=np.float32).astype(np.float16).astype(np.float32)


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime") as running:
        yield running


def accepts(executor, case, change):
    prepared = executor.prepare(case)
    (expected,), (sizes,) = prepared.expected, prepared.magnitudes
    expectation = Expectation(case, 0, expected, sizes, prepared.job.output_dtypes)
    return expectation.compare({k: change(a.copy()) for k, a in expected.items()})[0] is None


def test_a_small_result_of_a_later_op_gets_a_small_allowance(executor):
    case = chain(X, ("sin", {}), ("scale", {"scale": 1e-3}), precision="fp16")
    assert not accepts(executor, case, np.zeros_like)
    assert accepts(executor, case, lambda a: a.astype(np.float16).astype(np.float32))


def test_an_error_that_a_later_op_magnifies_is_allowed_for(executor):
    steps = ("exp", {}), ("scale", {"bias": -2.75}), ("scale", {"scale": 1000.0})
    case = chain([1.0, 2.0], *steps, precision="fp16")
    assert accepts(executor, case, lambda a: a + 12)  # exp's own rounding, a thousand times
    assert executor.judge(case, "onnxruntime").outcome is Outcome.PASS
    assert not accepts(executor, chain([1.0, 2.0], *steps), lambda a: a + 12)


def test_a_softmax_may_be_off_by_the_rounding_of_a_product_before_it(executor):
    """The factor is TensorRT's, from an attention with these scores."""
    scores = [6672.504, -418.4225]
    case = chain(scores, ("scale", {"scale": 8**-0.5}), ("softmax", {"axis": -1}))
    assert accepts(executor, case, lambda a: a * np.float32(1.0000863))
    assert not accepts(executor, case, lambda a: a * np.float32(1.001))
    exact = chain(scores, ("relu", {}), ("softmax", {"axis": -1}))
    assert not accepts(executor, exact, lambda a: a * np.float32(1.0000863))


@pytest.mark.parametrize("jump", [("floor", {}), ("cast", {"in_dtype": 5, "out_dtype": 2})])
def test_only_the_elements_at_a_jump_go_unjudged_and_are_counted(executor, jump):
    case = chain([4.0, 2.0, 7.0], ("sqrt", {}), jump)
    assert accepts(executor, case, lambda a: a - np.array([1, 0, 0], a.dtype))
    assert not accepts(executor, case, lambda a: a - np.array([0, 1, 0], a.dtype))
    verdict = executor.judge(case, "onnxruntime")
    assert (verdict.outcome, verdict.unstable) == (Outcome.PASS, 1)


ROOTS, WHOLE = ("sqrt", {}), ("cast", {"in_dtype": 5, "out_dtype": 2})
ROWS = {"dim": [1]}


@pytest.mark.parametrize(
    ("steps", "unjudged"),
    [
        ([("reduce_sum", ROWS | {"in_dtype": 5, "out_dtype": 2})], [0, 1, 1]),
        ([WHOLE, ("reduce_sum", ROWS)], [0, 1, 1]),
        ([WHOLE, ("reduce_max", ROWS)], [0, 0, 1]),
        ([WHOLE, ("reduce_prod", ROWS)], [0, 1, 1]),
        ([WHOLE, ("cumsum", {"axis": 1})], [[0, 0], [0, 1], [1, 1]]),
        ([("scale", {"bias": -2.0}), ("reduce_all", ROWS)], [0, 1, 1]),
        ([("scale", {"bias": -2.0}), ("reduce_any", ROWS)], [0, 0, 1]),
    ],
)
def test_a_whole_result_goes_unjudged_only_where_rounding_decides(executor, steps, unjudged):
    """Of the roots, only that of 4 is near a step."""
    case = chain([[2.0, 7.0], [11.0, 4.0], [4.0, 4.0]], ROOTS, *steps)
    (sizes,) = executor.prepare(case).magnitudes
    assert np.isinf(sizes[case.outputs[0]]).tolist() == unjudged


def test_many_roundings_that_must_all_fall_one_way_still_decide(executor):
    case = chain(np.full((1, 40), 4, np.float32), ROOTS, WHOLE, ("reduce_max", ROWS))
    assert accepts(executor, case, lambda a: a - 1)


def test_a_jump_on_exact_values_is_judged(executor):
    case = chain([2.5, 3.0], ("relu", {}), ("floor", {}), ("abs", {}))
    assert not accepts(executor, case, lambda a: a - np.float32([0, 1]))


def test_any_of_tied_indices_may_flow_on(executor):
    steps = ("relu", {}), ("arg_max", {"axis": 1, "dtype": 2}), ("abs", {})
    case = chain([[-1.0, -2.0], [1.0, 2.0]], *steps)
    assert accepts(executor, case, lambda a: np.int32([1, 1]))
    assert not accepts(executor, case, lambda a: np.int32([0, 0]))


def test_no_place_in_a_tie_of_many_is_judged(executor):
    x = np.tile(np.float32([[[2], [1], [1], [1], [3]]]), (40, 1, 8))
    case = chain(x, ("abs", {}), ("argsort", {"axis": 1}))
    case.ops[-1].outputs.update(Out=["sorted"], Indices=["t1"])
    (sizes,) = executor.prepare(case).magnitudes
    assert (np.isinf(sizes["t1"]) == np.array([[1], [1], [1], [0], [0]], bool)).all()


def test_an_unsorted_top_k_may_come_in_any_order(executor):
    case = chain([[1.0, 3.0, 2.0]], ("relu", {}), ("top_k_v2", {"k": 2, "sorted": False}))
    assert accepts(executor, case, lambda a: a[:, ::-1])


def test_nothing_after_an_unsorted_top_k_is_judged(executor):
    """No rotation of the four puts the two largest first and third."""
    top = ("top_k_v2", {"k": 4, "sorted": False})
    weighted = ("elementwise_mul", {}, {"Y": ["w"]}), ("reduce_min", {"dim": [1]})
    weights = {"w": np.float32([1, 100, 1, 100])}
    case = chain([[1.0, 1.0, 3.0, 3.0]], top, *weighted, weights=weights)
    assert accepts(executor, case, lambda a: np.float32([3.0]))


@pytest.mark.parametrize(
    "jump", [("cast", {"in_dtype": 5, "out_dtype": 0}), ("not_equal", {}, {"Y": ["w"]})]
)
def test_a_value_may_round_to_the_one_point_that_tests_equal(executor, jump):
    case = chain([-80.0, 1.0], ("silu", {}), jump, weights={"w": np.float32([0])})
    assert accepts(executor, case, lambda _: np.array([False, True]))
    assert not accepts(executor, case, lambda _: np.array([False, False]))


def test_a_value_that_rounds_to_zero_stays_so_through_a_later_op(executor):
    nonzero = ("cast", {"in_dtype": 5, "out_dtype": 0})
    case = chain([-30.0, 1.0], ("silu", {}), ("silu", {}), nonzero)
    assert accepts(executor, case, lambda _: np.array([False, True]))
    assert not accepts(executor, case, lambda _: np.array([False, False]))


def test_a_case_with_no_stable_element_is_no_pass(executor):
    case = chain([4.0], ("sqrt", {}), ("cast", {"in_dtype": 5, "out_dtype": 2}))
    assert executor.judge(case, "onnxruntime").outcome is Outcome.SKIPPED


def test_an_overflow_of_half_is_named_and_not_blamed(executor):
    steps = ("scale", {"scale": 4096.0}), ("scale", {"scale": 2.0**-12})
    verdict = executor.judge(chain([1.0, 32.0], *steps, precision="fp16"), "onnxruntime")
    assert (verdict.outcome, verdict.unstable, verdict.overflow) == (Outcome.PASS, 1, "t0")


def written_again():
    """x + w; then w becomes x, and is doubled."""
    case = chain([1.0], ("elementwise_add", {}, {"Y": ["w"]}), weights={"w": np.float32([10])})
    write = OpConfig("assign", {"X": ["x"]}, {"Out": ["w"]})
    read = OpConfig("scale", {"X": ["w"]}, {"Out": ["twice"]}, {"scale": 2.0})
    feeds = [{"x": np.float32([value])} for value in (1, 2, 4)]
    return replace(case, ops=[*case.ops, write, read], outputs=["t0", "twice"], feeds=feeds)


def test_a_weight_that_is_written_keeps_its_value_for_the_next_feed(executor):
    expected = executor.prepare(written_again()).expected
    assert [each["t0"].item() for each in expected] == [11, 3, 6]


def test_a_part_tells_a_weight_from_what_a_dropped_op_wrote_to_it(executor):
    case = written_again()
    part = cut(case, [0, 2], case.wiring.fetched, executor.trace(case))
    (*_, last) = executor.prepare(parse_case(dump_case(part))).expected
    assert (last["t0"].item(), last["twice"].item()) == (14, 8)


def test_a_subject_sees_what_reaches_it_and_each_op_has_features(executor):
    steps = ("reshape2", {"shape": [3, 4]}), ("cast", {"in_dtype": 5, "out_dtype": 2}), ("abs", {})
    case = chain(X, *steps)
    case = type(case)(case.ops, case.outputs, case.feeds, profile=case.profile, subject=2)
    executor.prepare(case)
    x = case.input("X")
    assert (x.dtype, x.shape, x.values.tolist()) == ("int32", (3, 4), X.astype(int).tolist())
    features = features_of(case)
    assert (features["X.rank"], features["cast:out_dtype"], features["cast:X.rank"]) == ("2",) * 3
