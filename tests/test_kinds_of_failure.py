"""An entry explains only the kind of failure that its pinned case shows."""

import json
from dataclasses import replace

import numpy as np
import pytest
from faulty_backends import WORDY, bias
from helpers import start, unary_case
from test_scan import known_bug, scale_module, scan

import trt_ut as t
from trt_ut.backends.base import BackendInfo
from trt_ut.bugs.baseline import accept
from trt_ut.bugs.history import History
from trt_ut.core.files import dump_case, parse_case
from trt_ut.execute.classify import classify
from trt_ut.report.phrases import gist
from trt_ut.report.text import finding_text
from trt_ut.triage.findings import make_finding
from trt_ut.workers.process import Reply
from trt_ut.workers.serve import Execution

QUICK = {"examples": 3, "shrink_budget": 0}


@pytest.fixture(scope="module")
def executor():
    with start("faulty") as executor:
        yield executor


def kinds(report, *, known):
    return {each.signature.kind for each in report.findings if each.known == known}


@pytest.mark.parametrize(
    ("pinned", "drawn", "new"),
    [
        ("values", "shape", {"shape"}),
        ("values", "dtype", {"dtype"}),
        ("values", "nan", {"non-finite"}),
        ("values", "then-nan", {"non-finite"}),
        ("values", "then-shape", {"shape"}),
        ("nan", "values", {"finite"}),
        ("shape", "values", {"finite"}),
        ("reload", "values", {"finite"}),
        ("shape", "shape", set()),
        ("nan", "nan", set()),
    ],
)
def test_a_known_bug_explains_what_its_pinned_case_shows(executor, tmp_path, pinned, drawn, new):
    module = scale_module(drawn, known_bugs=[known_bug(tmp_path, pinned, [drawn])])
    op, report = scan(executor, module, **QUICK)
    assert kinds(report, known=False) == new and len(kinds(report, known=True)) == 1
    assert any("another kind of mismatch" in warning for warning in op.warnings) == bool(new)


@pytest.mark.parametrize(
    "options", [{"time_budget": 3600}, {"precision": ("fp16",)}], ids=["first-round", "precision"]
)
@pytest.mark.parametrize("pinned", ["values", "shape"])
def test_it_holds_where_the_pinned_case_has_no_turn(executor, tmp_path, options, pinned):
    module = scale_module("shape", known_bugs=[known_bug(tmp_path, pinned, ["shape"])])
    op, report = scan(executor, module, **options, **QUICK)
    assert [each.known for each in report.findings] == [pinned == "shape"]
    assert sum(op.outcomes.values()) == len(op.tried)


@pytest.mark.parametrize("pinned", ["none", "block", "decline"])
def test_a_pinned_case_that_shows_nothing_stands_for_wrong_numbers(executor, tmp_path, pinned):
    faults = ("values", "shape", "nan")
    bug = known_bug(tmp_path, pinned, faults, seen_on=[{"faulty": "0.9"}])
    report = scan(executor, scale_module(*faults, known_bugs=[bug]), examples=6, shrink_budget=0)[1]
    assert (kinds(report, known=True), kinds(report, known=False)) == (
        {"finite"},
        {"shape", "non-finite"},
    )


def test_a_second_entry_of_one_bug_adds_its_kind(executor, tmp_path):
    faults = ("values", "shape", "nan")
    bug = known_bug(tmp_path, "values", faults)
    (tmp_path / "second.json").write_text(finding_of(executor, "shape")[1])
    bugs = [bug, replace(bug, case=str(tmp_path / "second.json"))]
    for fault, known in zip(faults, (True, True, False), strict=True):
        report = scan(executor, scale_module(fault, known_bugs=bugs), **QUICK)[1]
        assert {each.bug for each in report.findings} == ({"pinned"} if known else {"pinned", ""})


def test_the_pinned_case_is_built_once(executor, tmp_path, monkeypatch):
    bug, built, judge = known_bug(tmp_path, "values", ["values"]), [], executor.judge
    monkeypatch.setattr(executor, "judge", lambda c, *a, **k: built.append(c) or judge(c, *a, **k))
    op, _ = scan(executor, scale_module("values", known_bugs=[bug]), **QUICK)
    assert len(built) == op.outcomes["mismatch"] == 3


def finding_of(executor, fault):
    report = scan(executor, scale_module(fault), examples=2)[1]
    return report.findings[0], report.cases[report.findings[0].id], report


@pytest.mark.parametrize("now", ["shape", "nan"])
def test_a_findings_case_file_tells_the_kind_though_it_now_fails_otherwise(
    executor, tmp_path, monkeypatch, now
):
    bug = known_bug(tmp_path, "values", ["values"])
    (tmp_path / "pinned.json").write_text(finding_of(executor, "values")[1])
    monkeypatch.setenv("FAULTY_SWAPS", json.dumps({"values": now}))
    with start("faulty") as changed:
        report = scan(changed, scale_module("values", known_bugs=[bug]), **QUICK)[1]
    assert report.findings and not any(each.known for each in report.findings)


def test_a_baseline_of_wrong_numbers_does_not_explain_nan(executor, tmp_path, monkeypatch):
    finding, text, _ = finding_of(executor, "values")
    accept(tmp_path, finding, dump_case(replace(parse_case(text), note="mine")), {}, "")
    monkeypatch.setenv("FAULTY_SWAPS", '{"values": "nan"}')
    with start("faulty") as changed:
        report = scan(changed, scale_module("values"), baseline=str(tmp_path), **QUICK)[1]
    assert (kinds(report, known=True), kinds(report, known=False)) == (set(), {"non-finite"})


@pytest.mark.parametrize("noted", [True, False])
@pytest.mark.parametrize("fault", ["values", "nan", "then-shape"])
def test_a_stored_entry_of_the_kind_values_explains_its_own_case(executor, tmp_path, fault, noted):
    """Such an entry has the first feed's difference, whatever the later feeds show."""
    case = unary_case("scale", [1.0], [2.0], scale=1.0, bias=bias(fault))
    first = executor.judge(replace(case, feeds=case.feeds[:1]), "faulty")
    stored = json.loads(dump_case(replace(case, note=f"mismatch: {first.detail}" * noted)))
    stored["bug"] = {"op": "scale", "backends": ["faulty"], "outcome": "mismatch", "stage": "run"}
    stored["bug"] |= {"kind": "values", "trigger": {"requires": {}}}
    (tmp_path / "old.json").write_text(json.dumps(stored))
    op, report = scan(executor, scale_module(fault), baseline=str(tmp_path), **QUICK)
    assert op.outcomes["mismatch"] == 4 and all(each.known for each in report.findings)


def test_the_history_brings_back_a_finding_of_nan(executor, tmp_path):
    finding, _, report = finding_of(executor, "nan")
    (history := History(tmp_path)).update(report)
    (again,) = scan(executor, scale_module("none"), history, examples=1)[1].findings
    assert (again.id, again.difference.kind) == (finding.id, "values")


def test_a_later_output_is_not_hidden_by_the_wrong_values_of_the_first(executor):
    case = unary_case("relu", [1.0])
    second = t.OpConfig("abs", {"X": ["x"]}, {"Out": ["z"]})
    prepared = executor.prepare(replace(case, ops=[*case.ops, second], outputs=["y", "z"]))
    outputs = {"y": np.float32([5]), "z": np.float32([np.inf])}
    reply = Reply(Execution(built=True, outputs=[outputs], inputs_after=[{}]), stage="run 0")
    verdict = classify(prepared, reply, BackendInfo({}), 1)
    assert (verdict.difference.output, verdict.signature.kind) == ("z", "non-finite")


@pytest.mark.parametrize(("value", "outcome"), [(1, "declined"), (5, "mismatch")])
def test_an_eliminated_program_is_compared_and_counts_as_no_engine(executor, value, outcome):
    prepared, outputs = executor.prepare(unary_case("relu", [1.0])), {"y": np.float32([value])}
    execution = Execution(built=True, outputs=[outputs], inputs_after=[{}], eliminated=True)
    verdict = classify(prepared, Reply(execution, stage="run 0"), BackendInfo({}), 1)
    assert (verdict.outcome, verdict.engines) == (outcome, 0)


def test_a_finding_gives_the_shape_of_the_feed_that_failed(executor):
    case = unary_case("scale", [1.0], [1.0, 2.0, 3.0], scale=1.0, bias=bias("then-shape"))
    finding = make_finding("scale", "faulty", executor.judge(case, "faulty"))
    assert finding.feed == 1 and "X float32 [3]," in finding_text(finding, None)


def test_a_long_error_keeps_its_cause_and_what_entries_know_it_by(executor):
    verdict = executor.judge(unary_case("scale", [1.0], scale=1.0, bias=bias("wordy")), "faulty")
    assert verdict.detail == verdict.log == f"ValueError: {WORDY}"
    assert gist(make_finding("scale", "faulty", verdict)) == "Mul: It cannot broadcast 2 by 4"
    assert verdict.error.endswith("node. Name:_ Status Message: void Append(_, in")
