"""--against: red only for what the change broke."""

import json
import random
import re
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from faulty_backends import bias
from helpers import (
    cli,
    environment,
    other_install,
    results_in,
    start,
    trt_ut,
    unary_case,
    write_module,
)
from test_scan import known_bug, scale_module, scan

import trt_ut as t
from trt_ut.bugs.store import EntryJson, write_entry
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.results import Results
from trt_ut.core.trigger import Trigger
from trt_ut.report.html import render_html
from trt_ut.report.summary import render_summary
from trt_ut.report.text import finding_text
from trt_ut.report.verdict import op_status
from trt_ut.triage.standing import standing

ANY_CASE = Trigger(requires={})
MODULE = """
    from faulty_backends import bias
    class TestScale(t.TrtLayerAutoScanTest):
        op = "scale"
        def sample_program(self, draw):
            fault = draw.choice("none", "values", "build")
            x = draw(t.tensors(rank=(1, 3), dtypes="float32"))
            return self.program(X=x, scale=2.0, bias=bias(fault))
"""


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    """The base is right where this install has "shape", and so on."""
    swaps = {"shape": "none", "decline": "none", "run": "build", "slow": "values", "block": "none"}
    swaps |= {"stale": "none", "abort": "segfault", "nan-at-first-sight": "none"}
    base = other_install(tmp_path_factory.mktemp("base"), FAULTY_SWAPS=json.dumps(swaps))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAULTY_SEEN", str(tmp_path_factory.mktemp("seen")))
        with start("faulty", against=str(base)) as executor:
            yield executor


def changed(folder, before, after, examples=4):
    """The findings where a change has turned one fault into another."""
    base = other_install(folder, FAULTY_SWAPS=json.dumps({after: before}))
    with start("faulty", against=str(base)) as executor:
        options = {"examples": examples, "precision": ("fp32",), "shrink_budget": 0}
        return scan(executor, scale_module(after), **options)[1].findings


def statuses(report):
    return sorted((f.status, f.outcome, f.base.outcome) for f in report.findings)


def test_a_clean_change_runs_nothing_on_the_base(gate):
    op, report = scan(gate, scale_module("none"))
    assert (op.outcomes, op.base_outcomes, report.findings) == ({"pass": 12}, {}, [])


def test_only_what_the_base_gets_right_is_new_and_only_that_is_shrunk(gate):
    op, report = scan(gate, scale_module("none", "values", "segfault", "shape"))
    assert statuses(report) == [
        ("new", "mismatch", "pass"),
        ("preexisting", "crash", "crash"),
        ("preexisting", "mismatch", "mismatch"),
    ]
    assert [bool(f.shrinking) for f in report.findings] == [not f.known for f in report.findings]
    assert sum(op.base_outcomes.values()) == sum(op.outcomes.values()) - op.outcomes["pass"]
    assert op.outcomes["pass"] + op.base_outcomes["pass"] == 12, "a failure on both costs none"


@pytest.mark.parametrize(
    ("op", "on_base", "excused"),
    [("*", "stale", True), ("*", "none", False), ("scale", "stale", False)],
)
def test_a_new_converter_is_excused_only_a_shared_bug_that_the_base_shows(
    tmp_path, op, on_base, excused
):
    entry = EntryJson(op=op, backends=["faulty"], outcome=t.Outcome.MISMATCH, trigger=ANY_CASE)
    pinned = unary_case("scale", [1.0], scale=1.0, bias=bias("stale"))
    write_entry(tmp_path / "bugs" / "shared.json", entry, dump_case(pinned))
    swaps = json.dumps({"values": "decline", "stale": on_base})
    options = {"baseline": str(tmp_path / "bugs"), "examples": 2, "shrink_budget": 0}
    with start("faulty", against=str(other_install(tmp_path, FAULTY_SWAPS=swaps))) as executor:
        findings = scan(executor, scale_module("values"), **options)[1].findings
    assert {each.known for each in findings if each.ranks} == {excused}


def test_another_kind_of_fault_on_the_base_is_new(gate):
    report = scan(gate, scale_module("none", "run"))[1]
    assert statuses(report) == [("new", "run-error", "build-error")]


def test_a_crash_at_another_stage_on_the_base_is_the_same(gate):
    report = scan(gate, scale_module("none", "abort"), examples=2)[1]
    assert statuses(report) == [("preexisting", "crash", "crash")]


def test_declining_what_the_base_converts_is_new(gate):
    (finding,) = scan(gate, scale_module("none", "decline"))[1].findings
    assert (finding.status, finding.outcome) == ("new", "declined")
    assert "the base converts it" in finding.summary


def test_a_listed_bug_hides_nothing_and_only_names_old_failures(gate, tmp_path):
    bug = known_bug(tmp_path, "values", ["values", "shape"])
    op, report = scan(gate, scale_module("values", "shape", known_bugs=[bug]))
    assert [each.rank for each in op.tried] == list(range(len(op.tried)))
    assert {(f.status, f.cause) for f in report.findings} == {
        ("new", ""),
        ("preexisting", "adds one"),
    }


@pytest.mark.parametrize(("pinned", "status"), [("slow", "fixed"), ("none", "not-run")])
def test_a_pinned_bug_is_fixed_only_if_the_base_has_it(gate, tmp_path, pinned, status):
    module = scale_module("none", known_bugs=[known_bug(tmp_path, pinned, [pinned])])
    op, report = scan(gate, module, examples=1)
    assert op.known_bugs[0].status == status and op_status(op, report.findings) == "passed"


@pytest.mark.parametrize("fault", ["stale", "nan-at-first-sight"])
def test_a_failure_that_does_not_recur_is_new_if_the_base_never_shows_it(gate, fault):
    scan(gate, scale_module("none"), examples=1)  # so that the worker is a used one
    op, report = scan(gate, scale_module(fault), examples=3)
    (finding,) = report.findings
    assert (finding.status, finding.flaky, finding.count) == ("new", True, op.outcomes["mismatch"])
    assert f"0 of {finding.repeats.base_runs} on the base" in finding_text(finding, None)


@pytest.mark.parametrize("fault", ["at-times", "corrupt"])
def test_a_failure_that_comes_and_goes_on_both_is_not_new(gate, fault):
    findings = scan(gate, scale_module(fault), examples=8)[1].findings
    assert {each.status for each in findings} == {"preexisting"}
    assert any(each.flaky and each.repeats.base_failed for each in findings)


def test_a_failure_that_the_base_has_at_times_is_new_if_it_now_always_shows(tmp_path):
    (new,) = [each for each in changed(tmp_path, "at-times", "values", 8) if not each.known]
    counts = new.repeats
    assert counts.failed == counts.runs and 0 < counts.base_failed < counts.base_runs


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("values", "nan", "got nan"),
        ("values", "then-nan", "got nan"),
        ("values", "then-shape", "has shape"),
        ("first-feed", "values", "wrong on the base and"),
        ("slightly", "values", "times the allowance on the base"),
    ],
)
def test_a_change_for_the_worse_is_new(tmp_path, before, after, said):
    new = [each for each in changed(tmp_path, before, after) if not each.known]
    assert {each.base.outcome for each in new} == {"mismatch"}
    assert any(said in finding_text(each, None) for each in new)


@pytest.mark.parametrize(("before", "after"), [("then-nan", "first-feed"), ("values", "slightly")])
def test_a_change_for_the_better_is_not(tmp_path, before, after):
    assert {each.status for each in changed(tmp_path, before, after)} == {"preexisting"}


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_counting_seldom_blames_a_change_for_what_both_installs_do_as_often(share):
    case, chance = unary_case("scale", [1.0]), random.Random(0)
    passed, failed = (t.Verdict(case, outcome) for outcome in (t.Outcome.PASS, t.Outcome.CRASH))

    def rerun(_):
        return failed if chance.random() < share else passed

    verdict = replace(failed, base=passed)
    assert sum(not standing(verdict, rerun, rerun).preexisting for _ in range(2000)) <= 6


def test_a_bug_that_still_shows_is_not_listed_as_fixed_too(gate, tmp_path):
    """The change mends its pinned case, and not its other cases."""
    module = scale_module("none", "values", known_bugs=[known_bug(tmp_path, "slow", ["values"])])
    op, report = scan(gate, module, examples=4)
    results = Results(ops=[op], findings=report.findings, base=report.machine.base)
    assert [(each.status, each.cause) for each in report.findings] == [("preexisting", "adds one")]
    assert "fixed" not in render_summary(results).lower()
    assert not re.search(r">Fixed<|mismatch: fixed", render_html(results, {}))


def test_a_new_failure_is_not_shrunk_into_an_old_one(tmp_path):
    """Both installs are wrong at rank 1, and only this one ignores `reverse`."""

    class Cumsum(t.TrtLayerAutoScanTest):
        op = "cumsum"

        def sample_program(self, draw):
            reverse, x = draw.flag(), draw(t.tensors(rank=(1, 4), dtypes="float32"))
            return self.program(X=x, axis=0, reverse=reverse)

    base = other_install(tmp_path, FAULTY_REVERSES="1")
    with start("faulty-cumsum", against=str(base)) as executor:
        report = scan(executor, Cumsum, precision=("fp32",))[1]
        (new,) = [each for each in report.findings if not each.known]
        case = parse_case(report.cases[new.id])
        assert executor.base.judge(case, "faulty-cumsum").outcome == "pass"
    assert case.input("X").rank == 2 and case.attrs["reverse"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_command_leaves_both_installs_junit_and_a_summary(tmp_path, jobs):
    other = """
    class TestOther(t.TrtLayerAutoScanTest):
        op = "other"
        sample_program = TestScale().sample_program
    """
    module = write_module(tmp_path, "scale", MODULE + other * (jobs == "2"))
    base = other_install(tmp_path, FAULTY_SWAPS='{"build": "none"}', FAULTY_VERSION="0.9")
    arguments = ["--backend=faulty", "--examples=9", "--report=out", "--junitxml=junit.xml"]
    done = trt_ut(module, *arguments, "--against=./base-python", "-j", jobs, cwd=tmp_path)
    results = results_in(tmp_path / "out")
    assert done.returncode == 1 and "Failed: 1 new finding" in done.stdout
    assert (results["base"]["python"], results["base"]["same_files"]) == (str(base), [])
    assert (results["versions"]["faulty"], results["base"]["versions"]["faulty"]) == ("1.0", "0.9")
    new, *old = results["findings"]
    assert (new["status"], old[0]["status"]) == ("new", "preexisting")
    assert "build-error" in ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text
    summary = (tmp_path / "out" / "summary.md").read_text()
    assert f"`python -m trt_ut replay {new['case']} --backend faulty`" in summary
    assert new["trigger"]["statement"] in summary
    assert "mismatch" not in summary and "faulty 0.9" in summary
    assert "pre-existing" in (tmp_path / "out" / "index.html").read_text()


def test_the_same_install_is_green_and_says_so_at_the_top_and_in_the_verdict(tmp_path):
    module, base = write_module(tmp_path, "scale", MODULE), other_install(tmp_path)
    done = cli(module, "--backend=faulty", "--examples=6", "--against", base, cwd=tmp_path)
    assert done.returncode == 0 and "2 pre-existing findings" in done.stdout
    first, *_, last = done.stdout.splitlines()
    report = tmp_path / "trt-ut-report"
    heading = (report / "summary.md").read_text().partition("\n")[0]
    header = re.search("<h1>.*</h1>", (report / "index.html").read_text())[0]
    for line in (first, last, heading, header):
        assert "base loads the same files as this install" in line


@pytest.mark.parametrize(
    ("script", "code", "message"),
    [
        (None, 2, "there is no such Python"),
        ("echo hello", 3, "pip install ."),
        (f'exec {sys.executable} -S "$@"', 3, "No module named 'trt_ut'"),
        ("""echo '["0.1.0", []]'""", 3, "it has trt_ut 0.1.0"),
        # PYTHONPATH, through which this install finds the backend, does not reach the base.
        (f'exec {sys.executable} "$@"', 3, "unknown backend 'faulty'"),
    ],
    ids=["missing", "no-python", "no-trt_ut", "other-version", "no-backend"],
)
def test_a_bad_base_is_named_with_the_remedy(tmp_path, script, code, message):
    if script:
        (tmp_path / "base").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "base").chmod(0o755)
    module = write_module(tmp_path, "scale", MODULE)
    done = cli(module, "--backend=faulty", "--against=./base", cwd=tmp_path, env=environment())
    assert done.returncode == code and message in done.stderr and "base" in done.stderr
    assert "Passed" not in done.stdout


def test_a_pinned_bug_that_the_base_shows_only_at_times_is_not_fixed(tmp_path):
    """On the base, the first run is wrong and the later ones are right."""
    variables = {"FAULTY_SWAPS": '{"slow": "once"}', "FAULTY_MARKER": tmp_path / "failed"}
    module = scale_module("none", known_bugs=[known_bug(tmp_path, "slow", ["slow"])])
    with start("faulty", against=str(other_install(tmp_path, **variables))) as executor:
        op, _ = scan(executor, module, examples=1)
    assert (tmp_path / "failed").exists() and op.known_bugs[0].status != "fixed"
