"""What stands around Paddle 3's converters: the marker, the warm-up and the engine's inputs."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import built_in

from trt_ut import Outcome
from trt_ut.backends.base import BlockedError
from trt_ut.backends.paddle.pir.engine import admitted
from trt_ut.backends.paddle.pir.marker import MARKER, Marker
from trt_ut.backends.paddle.pir.passes import PASSES, passes_for
from trt_ut.backends.paddle.pir.trt import check_tensorrt
from trt_ut.backends.paddle.pir.warm_up import warm_up_feeds
from trt_ut.core.errors import UnavailableError
from trt_ut.core.results import Finding
from trt_ut.core.trigger import Trigger
from trt_ut.report.text import finding_text
from trt_ut.workers.environment import wheel_folders

PASS = """\
DEFINE_GENERAL_PATTERN(Add,
                       paddle::dialect::Add_Op)
template <typename T>
class Folding : public Pattern<T> {};
using Largest =
    Folding<paddle::dialect::MaxOp>;
class SetValuePattern
    : public Pattern<paddle::dialect::SetValueOp> {
  bool fits(paddle::dialect::FullOp given);
};
"""


@pytest.fixture
def marker(tmp_path):
    (tmp_path / MARKER).parent.mkdir(parents=True)
    (tmp_path / MARKER).write_text(PASS)
    return Marker(tmp_path)


def test_an_ops_rule_is_its_own_pattern_a_shared_one_or_the_general_one(marker, tmp_path):
    rules = [marker.rule(f"pd_op.{op}") for op in ("add_", "max", "set_value")]
    places = [(rule.line, rule.pattern) for rule in rules]
    assert places == [(1, ""), (4, "Folding"), (7, "SetValuePattern")]
    assert [marker.refuses(f"pd_op.{op}") for op in ("max", "add", "set_value_")] == [0, 1, 1]
    assert marker.rule("pd_op.full") is None
    assert not Marker(tmp_path / "without the pass").refuses("pd_op.add")


def test_a_finding_gives_the_rule_and_the_condition_to_add(marker):
    trigger = Trigger(requires={"axis": ["<0"]})
    finding = Finding(op="max", outcome=Outcome.MISMATCH, trigger=trigger)
    finding.marker = marker.rule("pd_op.max")
    text = finding_text(finding, None)
    assert f"{MARKER}:4, in Folding" in text and "as a condition: needs axis<0" in text
    finding.marker, finding.trigger = marker.rule("pd_op.add_"), None
    text = finding_text(finding, None)
    assert "it takes every pd_op.add_" in text and "condition" not in text


@pytest.mark.parametrize("op", ["matmul_v2", "reshape2", "gather_nd"])
def test_the_warm_up_has_whole_feeds_at_the_ends_of_the_profile(op):
    for each in itertools.islice(built_in(op).candidates(), 20):
        case = each.case
        low, _, high = feeds = warm_up_feeds(case)
        assert all(any(feed is own for own in case.feeds) for feed in feeds)
        for feed, name in itertools.product(case.feeds, case.ranges):
            shapes = [np.array(end[name].shape) for end in (low, feed, high)]
            assert (shapes[0] <= shapes[1]).all() and (shapes[1] <= shapes[2]).all()


def test_feeds_of_which_none_is_the_largest_are_blocked():
    case = next(iter(built_in("relu").candidates())).case
    feeds = [{"x": np.ones(shape, np.float32)} for shape in ((1, 3), (3, 1))]
    with pytest.raises(BlockedError, match="warm-up"):
        warm_up_feeds(replace(case, feeds=feeds))


def test_an_engine_takes_an_input_narrowed_but_in_no_other_dtype():
    assert admitted(np.int64([3]), np.int32).dtype == np.int32
    assert admitted(np.int64([3]), np.int64).dtype == np.int64
    for given, taken in [("int32", "float32"), ("float16", "float32"), ("bool", "int32")]:
        with pytest.raises(TypeError, match=f"{given} as {taken}"):
            admitted(np.ones(1, given), taken)


def test_a_tensorrt_without_the_fp16_flag_is_refused_with_the_remedy():
    strongly_typed = pytest.importorskip("tensorrt_rtx", reason="needs the rtx extra")
    with pytest.raises(UnavailableError, match=r"Install a release from 8\.5 to 10"):
        check_tensorrt(strongly_typed)


def test_the_libraries_of_cuda_13s_wheels_are_found(tmp_path):
    (folder := tmp_path / "nvidia/cu13/lib").mkdir(parents=True)
    (folder / "libcudart.so.13").touch()
    assert wheel_folders([tmp_path]) == [folder]


def test_only_a_scan_of_a_source_has_unfolded_cases():
    def usages(**options):
        pool = built_in("scale", **options).candidates().unranked()
        return [each.case.usage for each in pool]

    assert "unfolded" not in usages()
    assert 70 < usages(paddle_source="Paddle").count("unfolded") < 130


def test_no_pass_may_fold_the_op_under_test_away():
    scale, fill = (next(iter(built_in(op).candidates())).case for op in ("scale", "assign_value"))
    assert passes_for(scale) == list(PASSES)
    assert passes_for(replace(scale, passes=PASSES[1:])) == list(PASSES[1:])
    assert passes_for(fill) == passes_for(replace(scale, usage="unfolded")) == []
