"""What every kind of target gets from the one scan, and every command from the one run."""

import pytest
from helpers import other_install, results_in
from test_workers import case_with

import trt_ut as t
from trt_ut.cli.main import _dispatch, _parser
from trt_ut.core.files import dump_case


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs in this process, and returns the exit code and the results."""
    monkeypatch.chdir(tmp_path)
    for fault in ("none", "values", "hang"):
        (tmp_path / f"{fault}.json").write_text(dump_case(case_with(fault)))

    def command(name, *arguments):
        given = _parser(name).parse_args([*map(str, arguments), "--report=out"])
        return _dispatch(name, given), results_in("out")

    return command


def test_a_replayed_failure_is_tried_elsewhere_and_gets_no_guessed_trigger(command):
    code, results = command("replay", "values.json", "--backend=faulty", "--backend=onnxruntime")
    (finding,) = results["findings"]
    assert (code, finding["elsewhere"]) == (1, {"onnxruntime": "pass"})
    assert (finding["trigger"], finding["shrinking"], finding["culprit"]) == (None, None, None)
    assert [each["outcome"] for each in results["replayed"]] == ["mismatch", "pass"]


def test_a_time_budget_ends_a_replay_which_is_then_no_pass(command):
    code, results = command("replay", "hang.json", "--backend=faulty", "--time-budget=1")
    assert (code, results["complete"], results["findings"]) == (3, False, [])


def test_a_reduced_failure_that_the_base_shares_is_not_new(command, tmp_path):
    base = f"--against={other_install(tmp_path)}"
    code, results = command("reduce", "values.json", "none.json", "--backend=faulty", base)
    assert (code, [each["status"] for each in results["findings"]]) == (0, ["preexisting"])


def test_a_python_call_records_its_options(tmp_path):
    t.scan_op("relu", "faulty", examples=1, report=tmp_path)
    assert results_in(tmp_path)["options"]["examples"] == 1
