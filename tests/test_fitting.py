"""Fitting a trigger to the cases that ran, and the further cases that a scan gives it."""

import pytest
from faulty_backends import Faulty, bias
from helpers import built_in, start, unary_case

import trt_ut as t
from trt_ut.bugs.baseline import accept
from trt_ut.bugs.entry import Source
from trt_ut.bugs.examples import Examples
from trt_ut.bugs.fitting import fit
from trt_ut.bugs.relations import relations_for
from trt_ut.bugs.store import read_entry
from trt_ut.core.files import dump_case
from trt_ut.core.options import Options
from trt_ut.core.outcomes import CORRUPT_MEMORY, Outcome
from trt_ut.core.relation import holding, holds
from trt_ut.core.results import Finding, OpReport
from trt_ut.core.trigger import Trigger
from trt_ut.engine.scan import scan
from trt_ut.report.recorder import record
from trt_ut.targets.op_module import OpTarget


def drawn(op, pool=0):
    return [each.case for each in built_in(op).candidates().unranked(pool)]


@pytest.fixture(scope="module")
def cumsums():
    return drawn("cumsum")


def where(relation, cases):
    return [case for case in cases if holds(relation, case)]


def test_a_trigger_leaves_out_the_cases_that_another_bug_hides(cumsums):
    failed = where("reverse and not exclusive", cumsums)
    hidden, passed = where("exclusive", cumsums), where("not (reverse or exclusive)", cumsums)
    trigger = fit(t.Trigger(), failed, passed, len(failed), hidden).trigger
    assert trigger.requires == {"reverse": ["True"], "exclusive": ["False"]}


def test_a_statement_counts_the_covered_cases_that_failed_in_another_way(cumsums):
    reversed_, passed = where("reverse", cumsums), where("not reverse", cumsums)
    failed, by_luck = reversed_[::2], reversed_[1::2]
    trigger = fit(t.Trigger(), failed, passed, len(failed), by_luck).trigger
    counts = f"{len(failed)} failed so, {len(by_luck)} failed in another way, and none passed"
    assert trigger.statement == f"needs reverse=True; of such cases, {counts}"


def test_either_of_two_attributes_is_stated_as_one_exception(cumsums):
    failed = where("reverse or exclusive", cumsums)
    passed = where("not (reverse or exclusive)", cumsums)
    trigger = fit(t.Trigger(), failed, passed, len(failed)).trigger
    assert trigger.unless == [{"reverse": ["False"], "exclusive": ["False"]}]


def test_fits_that_share_their_examples_give_what_each_gives_alone(cumsums):
    examples = Examples()
    for bug, cases in (("X.shape[axis] > 1", cumsums[:100]), ("X.values < 0", cumsums[50:200])):
        failed = where(bug, cases)
        given = failed, [case for case in cases if case not in failed], len(failed)
        alone = fit(t.Trigger(), *given)
        assert alone.trigger.condition and fit(t.Trigger(), *given, examples=examples) == alone


def test_relations_that_are_asked_together_hold_as_they_do_alone():
    for case in drawn("roll")[:20]:
        relations = relations_for(case)
        assert holding(relations, case) == [each for each in relations if holds(each, case)]


def test_only_a_scan_with_no_listed_bugs_goes_on_to_look_for_rare_ones(monkeypatch):
    class RarelyWrong(t.TrtLayerAutoScanTest):
        op = "scale"

        def sample_program(self, draw):
            fault = draw.choice("values", *["none"] * 399)
            x = draw(t.tensors(rank=(1, 2), dtypes="float32"))
            return self.program(X=x, scale=2.0, bias=bias(fault))

    monkeypatch.setattr(Faulty, "_quick", True)
    monkeypatch.setattr("trt_ut.engine.proving._BATCHES", 2)

    def scanned(**given):
        options = Options(seed=0, **given)
        return record(scan(OpTarget(RarelyWrong, options), executor, options), OpReport())

    with start("faulty") as executor:
        usual, unlisted = scanned(), scanned(no_known_bugs=True)
    assert usual.ops[0].outcomes["pass"] == 25 and not usual.findings
    (finding,) = unlisted.findings
    assert list(finding.trigger.requires) == ["bias"] and "none passed" in finding.trigger.statement


@pytest.mark.parametrize(
    ("passing", "error", "excuses_others"),
    [(0, "", True), (5, "", False), (0, CORRUPT_MEMORY, False)],
)
def test_an_entry_with_no_condition_excuses_others_only_if_none_passed(
    tmp_path, passing, error, excuses_others
):
    other, *cases = (unary_case("relu", [float(value)]) for value in range(3 + passing))
    fit(trigger := Trigger(), cases[:2], cases[2:], 2)
    finding = Finding(op="relu", backend="b", outcome=Outcome.CRASH, id="relu-1", error=error)
    finding.trigger = trigger
    path, _ = accept(tmp_path, finding, dump_case(cases[0]), {}, "")
    covers = read_entry(path, Source.BASELINE).when
    assert (covers(cases[0]), covers(cases[1]), covers(other)) == (True, True, excuses_others)
