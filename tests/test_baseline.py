"""The baseline: accepting findings as data, and what its entries then cover."""

import json
import random
import shutil
from dataclasses import replace

import pytest
from helpers import (
    CASES,
    ROOT,
    built_in,
    cli,
    environment,
    results_in,
    start,
    trt_ut,
    unary_case,
    write_module,
)
from test_gate import MODULE
from test_scan import known_bug, scale_module, scan

import trt_ut as t
from trt_ut.bugs.baseline import read_baseline
from trt_ut.bugs.fitting import fit
from trt_ut.bugs.matching import Known, KnownBugs
from trt_ut.bugs.store import built_in_entries
from trt_ut.core.features import features_of
from trt_ut.core.outcomes import CORRUPT_MEMORY, Outcome, Signature
from trt_ut.core.results import decode, encode
from trt_ut.core.verdict import Verdict
from trt_ut.report.verdict import op_status
from trt_ut.workers.logs import first_error, without_particulars

SCAN = ["test_scale.py", "--backend=faulty", "--examples=9", "--report=out"]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_module(folder, "scale", MODULE)
    assert cli(*SCAN, cwd=folder).returncode == 1
    assert cli("baseline", "accept", "out", "--cause=ours", cwd=folder).returncode == 0
    return folder


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "user")


def files(folder):
    return {path: path.read_bytes() for path in (folder / "trt-ut-baseline").rglob("*.json")}


def swapped(**swaps):
    return environment(FAULTY_SWAPS=json.dumps(swaps))


def test_an_accepted_scan_is_green_on_the_same_cases(folder):
    before = results_in(folder / "out")
    assert cli(*SCAN, "--no-known-bugs", cwd=folder).returncode == 0
    after = results_in(folder / "out")
    assert after["ops"][0]["tried"] == before["ops"][0]["tried"]
    assert [(f["status"], f["cause"]) for f in after["findings"]] == [("known", "ours")] * 2
    assert cli(*SCAN, "--no-baseline", cwd=folder).returncode == 1


def test_accepting_again_changes_nothing_and_another_install_is_added(folder):
    before = files(folder)
    assert "there already" in cli("baseline", "accept", "out", cwd=folder).stdout
    assert files(folder) == before and len(before) == 2 * 2  # each has a bug.json
    cli(*SCAN, "--no-baseline", cwd=folder, env=environment(FAULTY_VERSION="1.1"))
    name = results_in(folder / "out")["findings"][0]["id"]
    cli("baseline", "accept", "out", name, cwd=folder)
    seen = {e.path.stem: len(e.seen_on) for e in read_baseline(folder / "trt-ut-baseline")}
    assert seen.pop(name) == 2 and list(seen.values()) == [1]
    listed = cli("baseline", "list", cwd=folder).stdout
    assert "faulty 1.1" in listed and "ours" in listed and "2 entries" in listed


@pytest.mark.parametrize("way", ["shape", "heap"])
def test_a_covered_case_that_fails_in_another_way_is_new(folder, way):
    assert cli(*SCAN, cwd=folder, env=swapped(values=way)).returncode == 1


def test_an_entry_of_corrupt_memory_covers_any_failure_of_its_cases(tmp_path):
    write_module(tmp_path, "scale", MODULE)
    cli(*SCAN, cwd=tmp_path, env=swapped(values="heap"))
    assert "during run: free(): invalid next" in (tmp_path / "out" / "results.json").read_text()
    cli("baseline", "accept", "out", cwd=tmp_path)
    assert cli(*SCAN, cwd=tmp_path, env=swapped(values="run", build="heap")).returncode == 0


def test_the_pinned_case_of_corrupt_memory_is_not_shown_as_another_bug():
    case = unary_case("scale", [1.0], scale=1.0, bias=0.0)
    crash = Verdict(case, Outcome.CRASH, stage="build", error="SIGSEGV during build")
    listed = replace(built_in_entries("groupnorm_act_pass")[0], when=bool)
    any_crash, corrupting = (
        Known(replace(listed, signature=Signature(Outcome.CRASH, error=error)), None, trusted=True)
        for error in (None, CORRUPT_MEMORY)
    )
    known = KnownBugs([any_crash, corrupting])
    assert known.explaining(crash, pinned_by=corrupting) is corrupting
    assert known.explaining(crash) is any_crash


def test_a_fixed_entry_is_news_and_prune_removes_it_alone(folder):
    done = cli(*SCAN, cwd=folder, env=swapped(values="none"))
    assert done.returncode == 0 and "fixed: scale: ours" in done.stdout
    assert "baseline prune" in (folder / "out" / "summary.md").read_text()
    done = trt_ut("baseline", "prune", cwd=folder, env=environment(PYTHONPATH=""))
    assert done.returncode == 3 and len(files(folder)) == 4  # their backend is not there
    assert cli("baseline", "prune", cwd=folder, env=swapped(values="none")).returncode == 0
    (entry,) = read_baseline(folder / "trt-ut-baseline")
    assert entry.signature.outcome == "build-error"
    assert list((folder / "trt-ut-baseline").iterdir()) == [entry.path.parent]
    assert cli("replay", "trt-ut-baseline", "--backend=faulty", cwd=folder).returncode == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "<<<<<<< HEAD\n" + text,
        lambda text: text.replace('"requires"', '"require"'),
        lambda text: text.replace('"bug"', '"bugs"'),
        lambda text: text.replace('"feeds"', '"foods"'),
    ],
    ids=["cut", "conflict", "trigger", "no-bug", "case"],
)
def test_a_damaged_entry_is_named_and_left_as_it_is(folder, damage):
    path = next((folder / "trt-ut-baseline").glob("*/scale-*.json"))
    path.write_text(damage(path.read_text()))
    before = files(folder)
    for command in (SCAN, ["baseline", "prune"], ["baseline", "accept", "out"]):
        done = cli(*command, cwd=folder)
        assert done.returncode == 2 and path.name in done.stderr and files(folder) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["baseline", "accept", "out", "scale-0"], "no such id"),
        (["baseline", "accept"], "give the report folder"),
        (["baseline", "list", "--baseline=nowhere"], "no such baseline folder"),
        ([*SCAN, "--baseline=nowhere"], "no such baseline folder"),
        ([*SCAN, "--against="], "give a path"),
    ],
)
def test_wrong_usage(folder, arguments, message):
    done = cli(*arguments, cwd=folder)
    assert done.returncode == 2 and message in done.stderr


def test_a_finding_without_a_fitted_trigger_is_accepted_for_its_own_case_alone(tmp_path):
    cli("baseline", "accept", ROOT / "tests" / "data" / "report-format-1", cwd=tmp_path)
    for entry in read_baseline(tmp_path / "trt-ut-baseline"):
        drawn = built_in(entry.op).candidates().first_pool()
        assert entry.when(entry.pinned_case()) and not any(entry.when(c.case) for c in drawn)


def test_a_stored_baseline_opens(tmp_path):
    stored = ROOT / "tests" / "data" / "baseline-format-1"
    arguments = ["--op=cumsum", "--backend=onnxruntime", "--no-known-bugs", "--baseline", stored]
    done = cli(*arguments, cwd=tmp_path)
    assert done.returncode == 0 and "2 known bugs" in done.stdout


def test_rounds_fit_each_trigger_to_the_cases_of_them_all(tmp_path):
    arguments = ["--op=cumsum", "--backend=onnxruntime", "--no-known-bugs", "--report=out"]
    cli(*arguments, "--time-budget=1h", "--examples=24", "--shrink-budget=0", cwd=tmp_path)
    cli("baseline", "accept", "out", cwd=tmp_path)
    entries = read_baseline(tmp_path / "trt-ut-baseline")
    drawn = built_in("cumsum").candidates().first_pool()
    for tried in results_in(tmp_path / "out")["ops"][0]["tried"]:
        covered = any(entry.when(drawn[tried["rank"]].case) for entry in entries)
        assert tried["outcome"] == "skipped" or covered == (tried["outcome"] == "mismatch")


@pytest.fixture(scope="module")
def drawn():
    return [each.case for each in built_in("slice").candidates().first_pool()]


@pytest.mark.parametrize("seed", range(30))
def test_a_fitted_trigger_covers_every_failure_and_no_pass(drawn, seed):
    rng = random.Random(seed)
    cases, cut = rng.sample(drawn, 30), rng.randint(1, 29)
    trigger = t.Trigger(
        needs={key: [] for key in rng.sample(list(features_of(cases[0])), seed % 3)}
    )
    fit(trigger, cases[:cut], cases[cut:], cut)
    trigger = decode(encode(trigger), t.Trigger)
    assert [trigger(case) for case in cases] == [True] * cut + [False] * (30 - cut)


def test_a_trigger_may_be_written_by_hand():
    case = t.load_case(CASES / "paddle-trt" / "roll_negative_axis.json")
    assert t.Trigger(requires={"axis": ["<0"], "mode": ["dynamic", "static"]})(case)
    assert not t.Trigger(requires={"axis": ["<0"]}, unless=[{"X.rank": [">0"]}])(case)


@pytest.mark.parametrize(
    ("version", "keywords"),
    [("0.0.0", {"versions": {"faulty": "<3"}}), ("3.0", {"seen_on": [{"faulty": "1.0"}]})],
    ids=["source-build", "other-release"],
)
def test_on_another_install_a_known_bug_that_passes_is_news(
    tmp_path, monkeypatch, version, keywords
):
    monkeypatch.setenv("FAULTY_VERSION", version)
    bug = known_bug(tmp_path, "none", ["none", "values"], **keywords)
    with start("faulty") as executor:
        op, report = scan(executor, scale_module("none", "values", known_bugs=[bug]))
    assert op.known_bugs[0].status == "fixed" and op_status(op, report.findings) == "known"
    assert len(op.tried) == 12 and "baseline accept" in report.machine.notes[-1]


def test_errors_that_differ_in_names_and_numbers_say_the_same():
    said = "Node (Mul.0) Op (Mul) a/b.cc:12 'x_1' has shape [2, -1], not 3 in tensor(float)"
    other = "Node (p2o.Div.12) Op (Div) c.h:7 'y' has shape [], not 14 in tensor(int64)"
    assert without_particulars(said) == without_particulars(other)
    assert without_particulars(said) != without_particulars(said.replace("has shape", "has rank"))


def test_an_uncaught_exception_is_known_by_what_it_says():
    log = "terminate called after throwing an instance of 'E'\n  what():  It is fp16 only\nAborted"
    assert first_error(log) == "It is fp16 only"
