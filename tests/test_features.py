"""The features of a case, and the trigger and entry that are stated in them."""

from dataclasses import replace

import pytest
from helpers import unary_case
from hypothesis import given, settings
from hypothesis import strategies as st

import trt_ut as t
from trt_ut.bugs.fitting import fit
from trt_ut.core.features import Feature, Value, features_of
from trt_ut.core.results import Finding
from trt_ut.generate.coverage import coverage_features
from trt_ut.report.text import finding_text
from trt_ut.triage.triggers import Evidence, infer


@pytest.mark.parametrize(("shift", "past"), [(2, ""), (3, "+"), (-3, "-")])
def test_a_bound_past_its_axis_is_a_feature(shift, past):
    case = unary_case("roll", [[1.0, 2.0]] * 5, axis=[-1], shifts=[shift])
    assert coverage_features(case)["shifts", "past"] == past


@pytest.mark.parametrize(
    "features", [features_of, lambda case: {k[0]: v for k, v in coverage_features(case).items()}]
)
def test_an_attribute_named_mode_is_kept_apart_from_static_or_dynamic(features):
    case = unary_case("pad3d", [1.0], mode="reflect")
    dynamic, static = replace(case, profile=dict(case.ranges)), replace(case, profile=None)
    assert (features(dynamic)["mode"], features(static)["mode"]) == ("dynamic", "static")
    assert features(dynamic)["attr:mode"] == "reflect"


def test_a_weight_is_new_only_to_the_ops_after_the_one_that_writes_to_it():
    steps = [("abs", "w", "before"), ("assign", "x", "w"), ("scale", "w", "y"), ("exp", "y", "z")]
    ops = [t.OpConfig(op, {"X": [read]}, {"Out": [written]}) for op, read, written in steps]
    case = unary_case("abs", [1.0])
    case = replace(case, ops=ops, outputs=["before", "z"], weights={"w": case.feeds[0]["x"]})
    assert [each for each in features_of(case) if "new-weight" in each] == ["scale:X.new-weight"]


@pytest.mark.parametrize("name", ["mode", "values", "order"])
def test_a_finding_names_the_attribute_that_it_needs_whatever_its_name(name):
    failing, passing = (unary_case("pad3d", [1.0], **{name: value}) for value in ("bad", "good"))
    features = features_of(failing)
    evidence = infer(Evidence(features, probed=True), [features_of(passing)])
    trigger = fit(evidence, [failing], [passing]).trigger
    finding = Finding(op="pad3d", outcome=t.Outcome.MISMATCH, features=features, trigger=trigger)
    assert f"{name}=bad; of such cases, 1 failed so, and none passed" in finding_text(finding, None)
    assert trigger(failing) and not trigger(passing)


numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, deadline=None, database=None)
@given(numbers | st.booleans() | st.lists(numbers), st.sampled_from(["axis", "mode", "Scale_x"]))
def test_features_read_back_from_their_text_as_they_were(value, name):
    for feature, own in features_of(unary_case("op", [1.0], **{name: value})).items():
        assert vars(Feature(str(feature))).items() <= vars(feature).items()  # but for its caches
        assert vars(Value(str(own))) == vars(own)
