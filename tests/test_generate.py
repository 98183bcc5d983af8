import itertools
import math
import random

import numpy as np
import pytest
from helpers import built_in, trt_ut
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import trt_ut as t
from trt_ut.authoring.values import MIXES
from trt_ut.core.dims import resolve
from trt_ut.core.validate import validate
from trt_ut.generate.choices import Tape, play, shrink
from trt_ut.generate.coverage import coverage_features
from trt_ut.generate.feeds import make_tensor
from trt_ut.generate.kinds import Kind

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
ranges = st.lists(st.integers(1, 9), min_size=3, max_size=3).map(lambda ends: t.Dim(*sorted(ends)))


@quick
@given(ranges, ranges, st.data())
def test_an_expression_stays_within_its_bounds(a, b, data):
    sizes = {dim: data.draw(st.integers(dim.min, dim.max)) for dim in (a, b)}
    size = (a * b + a) // 2 - 1 + 3 * b
    assert resolve(size, sizes) == (sizes[a] * sizes[b] + sizes[a]) // 2 - 1 + 3 * sizes[b]
    assert size.min <= resolve(size, sizes) <= size.max


@quick
@given(
    st.sampled_from([(-math.inf, math.inf), (0, math.inf), (-1, 1), (1, 8), (-math.inf, -2)]),
    st.sampled_from([0, 0.25]),
    st.sampled_from(sorted({*MIXES["hostile"], "positive"})),
    st.sampled_from(["float32", "float16", "int32", "int64"]),
    st.booleans(),
    st.integers(0, 99),
)
def test_values_stay_in_their_domain(domain, gap, kind, dtype, half, seed):
    half = half or dtype == "float16"
    tensor = t.TensorConfig((3, 7), dtype, t.Values(*domain, gap=gap))
    values = make_tensor(tensor, {}, kind, half, np.random.default_rng(seed))
    assert (values.dtype, values.shape) == (dtype, (3, 7))
    assert np.isfinite(values).all()
    assert domain[0] <= values.min() and values.max() <= domain[1]
    assert np.abs(values).min() >= gap
    if half and values.dtype.kind == "f":
        assert (values.astype(np.float16) == values).all()


def test_every_candidate_is_consistent_and_its_indices_are_valid():
    cases = [each.case for each in built_in("gather_nd").candidates().first_pool()]
    for case in cases:
        validate(case)
        assert len(case.feeds) >= 8
        for x, index in zip(case.input("X").arrays, case.input("Index").arrays, strict=True):
            assert (index >= 0).all() and (index < x.shape[: index.shape[-1]]).all()
        for name, span in case.ranges.items():
            assert {span.min, span.opt, span.max} <= {feed[name].shape for feed in case.feeds}
    seen = {(c.precision, c.dynamic) for c in cases[:25]} | {c.input("X").dtype for c in cases[:40]}
    assert seen >= {("fp32", True), ("fp32", False), ("fp16", True), "float16", "int32"}
    assert any(case.device_inputs for case in cases[:25])


def test_selection_covers_more_than_the_first_drawn():
    candidates = built_in("conv2d").candidates()

    def covered(chosen):
        features = [sorted(coverage_features(each.case).items()) for each in chosen[:25]]
        return {pair for each in features for pair in itertools.combinations(each, 2)}

    assert len(covered(candidates.first_pool())) > len(covered(candidates.unranked()))


def test_the_ranked_list_depends_on_the_seed_alone(tmp_path):
    def sample(*arguments):
        done = trt_ut("sample", "--no-known-bugs", *arguments, cwd=tmp_path)
        assert done.returncode == 0
        return done.stdout.splitlines()

    alone = sample("--op", "gather_nd", "--examples", "6")
    assert len(alone) == 6
    assert sample("--op", "cumsum", "--op", "gather_nd", "--examples", "3")[3:] == alone[:3]
    assert not set(sample("--op", "gather_nd", "--examples", "6", "--seed", "1")) & set(alone)
    assert list(tmp_path.iterdir()) == []


def test_more_examples_than_a_pool_are_all_different():
    cases = [each.case for each in itertools.islice(built_in("cumsum").candidates(), 400)]
    assert len({case.fingerprint for case in cases}) == 400


def build(draw):
    lists = st.lists(st.integers(0, 50), min_size=1, max_size=6)
    return draw(lists), draw(st.floats(0, 1)), draw(st.text("ab", max_size=3)), draw.flag()


def test_recorded_choices_build_the_same_value_and_shrink():
    drawn = play(build, (Tape(rng=random.Random(seed)) for seed in range(30)))
    again = play(build, [Tape(tape.played) for tape, _ in drawn])
    assert [value for _, value in again] == [value for _, value in drawn]
    start = next(tape for tape, value in drawn if max(value[0]) > 20 and len(value[0]) > 2)
    failing = []

    def fails(value, choices):
        failing.extend([(value, choices)] * (max(value[0]) > 20))
        return max(value[0]) > 20

    shrink(build, tuple(start.played), fails)
    smallest, choices = failing[-1]
    assert smallest == ([21], 0.0, "", False)
    assert play(build, [Tape(choices)])[0][1] == smallest


@pytest.mark.parametrize("op", ["conv2d", "matmul_v2"])
def test_int8_wraps_inputs_and_output_per_tensor_and_per_channel(op):
    cases = [each.case for each in built_in(op, precision=("int8",)).candidates().unranked()]
    for case in cases:
        validate(case)
        assert case.op.type == op
        assert [o.type for o in case.ops[-2:]] == ["quantize_linear", "dequantize_linear"]
    axes = {o.attrs["quant_axis"] for case in cases for o in case.ops if "quant_axis" in o.attrs}
    assert -1 in axes and max(axes) >= 0


def test_no_op_is_left_without_a_use_when_one_output_is_fetched():
    cases = [each.case for each in built_in("top_k_v2").candidates().first_pool()]
    assert {(len(case.ops), len(case.outputs)) for case in cases} == {
        (1, 1),
        (1, 2),
        (2, 1),
        (2, 2),
    }
    for case in cases:
        assert set(case.ops[-1].output_names) & set(case.outputs)


@pytest.mark.parametrize("kind", [Kind("empty"), Kind("small", "non-finite")])
def test_no_choices_give_a_kind_that_the_module_lacks(kind):
    """A variant, or a neighbour of a failure, may make any choice anew."""
    candidates = built_in("multiclass_nms3").candidates()
    tapes = [Tape([*kind.choices, *each.choices[2:]]) for each in candidates.unranked()[:30]]
    assert not list(play(candidates.build, tapes))


def test_a_tape_alone_decides_its_value_whoever_draws_and_whatever_came_before():
    def build(draw, through_hypothesis=False):
        strategies = (t.tensors(), t.shapes(), t.dims(), t.NUMERIC)
        wrap = (lambda each: each.map(lambda v: v)) if through_hypothesis else (lambda each: each)
        assume(not draw.flag(4))
        return repr([*(draw(wrap(each)) for each in strategies), np.random.rand()])

    def values(build, seeds):
        tapes = [Tape((), random.Random(seed)) for seed in seeds]
        return [(tape.played, value) for tape, value in play(build, tapes)]

    together = values(build, range(40))
    assert 20 < len(together) < 40
    assert together == [each for seed in range(40) for each in values(build, [seed])]
    assert together == values(lambda draw: build(draw, through_hypothesis=True), range(40))
