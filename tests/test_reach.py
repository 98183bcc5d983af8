"""What a scan records of where an op was tried, and of where a finding was seen."""

from collections import Counter

import pytest
from helpers import start
from test_scan import known_bug, scale_module, scan

from trt_ut.core.features import Feature, Value
from trt_ut.core.outcomes import Outcome
from trt_ut.core.results import Finding, OpResult, Results, decode, encode
from trt_ut.engine.reach import Tally, reach
from trt_ut.report.merge import add_findings, add_op


@pytest.fixture(scope="module")
def executor():
    with start("faulty") as executor:
        yield executor


def cases(*each):
    return [{Feature(k): Value(v) for k, v in {"precision": "fp32", **x}.items()} for x in each]


def test_a_value_that_was_only_declined_is_never_reached(executor):
    op, _ = scan(executor, scale_module("none", "decline"))
    assert op.outcomes["declined"] and op.reach["bias"] == {"0.0": 12, "10.0": 0}
    assert sum(op.reach["X.rank"].values()) == 12 and "X.shape" not in op.reach
    assert decode(encode(op), OpResult).reach == op.reach


def test_the_findings_cells_add_up_to_those_of_their_op(executor, tmp_path):
    bug = known_bug(tmp_path, "values", ["values"])
    module = scale_module("none", "values", "build", known_bugs=[bug])
    op, report = scan(executor, module, examples=20)
    assert sorted(finding.status for finding in report.findings) == ["known", "new"]
    for finding in report.findings:
        of_op = Counter({cell: counts.get(finding.outcome, 0) for cell, counts in op.cells.items()})
        assert Counter(finding.cells) == of_op and len(finding.cells) > 1


def test_a_finding_has_the_cells_that_only_shrinking_saw(executor):
    _, report = scan(executor, scale_module("values"), examples=1)
    (finding,) = report.findings
    assert {cell.partition("/")[0] for cell in finding.cells} == {"fp16", "fp32"}
    assert sum(finding.cells.values()) == 1


def reach_of(judged, drawn):
    return reach(Tally(judged), Tally(drawn))


def test_of_a_range_only_other_kinds_of_value_count_as_unreached():
    drawn = cases(*({"alpha": value} for value in (*range(2, 30), -4, -5, 0)))
    assert reach_of(drawn[:1], drawn)["alpha"] == {"2": 1, "-4": 0, "0": 0}
    assert reach_of(drawn[:1], drawn[:3])["alpha"] == {"2": 1, "3": 0, "4": 0}


def test_a_later_round_reaches_what_an_earlier_one_did_not():
    drawn, results = cases({"Axis": "input"}, {}, {"Axis": "weight"}), Results()
    add_op(results, OpResult(op="a", reach=reach_of(drawn[:1], drawn)))
    assert results.ops[0].reach["Axis"] == {"input": 1, "absent": 0, "weight": 0}
    add_op(results, OpResult(op="a", reach=reach_of(drawn[1:2], [])))
    assert results.ops[0].reach["Axis"] == {"input": 1, "absent": 1, "weight": 0}


@pytest.mark.parametrize(
    ("later", "both"),
    [({"fp32/static": 1}, {"fp32/static": 2, "fp16/static": 0}), ({}, {})],
    ids=["added", "unknown for an older run"],
)
def test_the_cells_of_one_bug_are_merged(later, both):
    findings = []
    for cells in ({"fp32/static": 1, "fp16/static": 0}, later):
        add_findings(findings, [Finding(op="a", outcome=Outcome.CRASH, id="a", cells=cells)])
    assert [finding.cells for finding in findings] == [both]
