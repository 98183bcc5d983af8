"""What a run found reaches its report, once and under the right name."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, cli, environment, results_in, start, trt_ut, unary_case
from test_workers import case_with

from trt_ut import load_case
from trt_ut.core.files import dump_case
from trt_ut.core.options import Options
from trt_ut.report import folder as report_folder
from trt_ut.report.collector import Collector
from trt_ut.run import run
from trt_ut.targets.given import ReplayedCase

ORT = "--backend=onnxruntime"
BUG = CASES / "onnxruntime" / "cumsum_reverse.json"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    cli("replay", BUG, ORT, "--report=d1", cwd=folder)
    return folder


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "user")


def edit(folder, **changes):
    (folder / "results.json").write_text(json.dumps({**results_in(folder), **changes}))


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    running = Collector(Options(report=str(tmp_path)))
    done = trt_ut("replay", BUG, ORT, "--report=.", cwd=tmp_path)
    assert done.returncode == 2 and "another run is writing there" in done.stderr
    running.finish(complete=True)
    assert trt_ut("replay", BUG, ORT, "--report=.", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize("step", ["add_case", "add_script"])
def test_a_finding_is_on_record_before_its_files_are_made(tmp_path, monkeypatch, step):
    def killed(*_):
        shutil.copytree(tmp_path / "out", tmp_path / "as-left")
        raise KeyboardInterrupt

    target = ReplayedCase(tmp_path, case_with("values"))
    monkeypatch.setattr(report_folder.ReportFolder, step, killed)
    with pytest.raises(KeyboardInterrupt):
        run([target], Options(backend=("faulty",), report=str(tmp_path / "out")))
    done = cli("report", "as-left", "--report=again", cwd=tmp_path)
    assert done.returncode == 1 and "1 new finding" in done.stdout


def test_a_counted_failure_without_a_finding_is_no_pass(folder):
    edit(folder / "d1", findings=[])
    done = cli("report", "d1", "--report=out", cwd=folder)
    assert done.returncode == 1 and "1 failure whose finding was not written" in done.stdout


def test_a_large_case_gets_a_script_with_its_data_beside_it(tmp_path):
    x = np.random.default_rng(0).normal(size=(1100, 1000)).astype(np.float32)
    (tmp_path / "big.json").write_text(dump_case(unary_case("cumsum", x, axis=1, reverse=True)))
    assert cli("replay", "big.json", ORT, "--report=out", cwd=tmp_path).returncode == 1
    (finding,) = results_in(tmp_path / "out")["findings"]
    script = tmp_path / "out" / finding["reproducer"]
    assert script.stat().st_size < 20_000 and (tmp_path / "out" / finding["data"]).exists()
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 1 and "y (feed 0) has wrong values" in done.stderr


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_from_outside_is_not_the_ops_crash(name, request):
    number = signal.Signals[name]
    before = signal.signal(number, signal.SIG_DFL)  # workers inherit an ignored one, as under nohup
    request.addfinalizer(lambda: signal.signal(number, before))
    with start("faulty") as executor:
        prepared = executor.prepare(case := case_with("slow"))
        executor.machine()
        (worker,) = executor.pool("faulty").pids()
        threading.Timer(0.1, os.kill, (worker, number)).start()
        assert executor.judge(case, "faulty", prepared).outcome == "pass"
        assert worker not in executor.pool("faulty").pids()


def test_replay_shows_a_note_and_keeps_it(tmp_path):
    (tmp_path / "a.json").write_text(dump_case(replace(load_case(BUG), note="from <b>Ops</b> é")))
    ascii_only = environment(PYTHONIOENCODING="ascii")
    done = trt_ut("replay", "a.json", ORT, "--report=out", cwd=tmp_path, env=ascii_only)
    (finding,) = results_in(tmp_path / "out")["findings"]
    assert load_case(tmp_path / "out" / finding["case"]).note == "from <b>Ops</b> é"
    assert "note: from <b>Ops</b>" in done.stdout
    assert "from &lt;b&gt;Ops" in (tmp_path / "out" / "index.html").read_text()


@pytest.mark.parametrize("second", ["d1/results.json", "copy", "merged"])
def test_a_run_is_never_counted_twice(folder, second):
    shutil.copytree(folder / "d1", folder / "copy")
    (folder / "bare.json").write_text('{"format": 1}')
    cli("report", "d1", "bare.json", "--report=merged", cwd=folder)
    done = cli("report", "d1", second, "--report=out", cwd=folder)
    assert done.returncode == 2 and "given twice" in done.stderr


def test_runs_on_other_versions_are_added_only_for_other_ops_and_under_both_names(folder):
    other, before = shutil.copytree(folder / "d1", folder / "d2"), results_in(folder / "d1")
    edit(other, id="2", versions={**before["versions"], "paddle": "9.9"})
    done = cli("report", "d1", "d2", "--report=out", cwd=folder)
    assert done.returncode == 2 and "and 9.9" in done.stderr and "--against" in done.stderr
    edit(other, ops=[{**before["ops"][0], "op": "relu", "outcomes": {"pass": 1}}], findings=[])
    cli("report", "d1", "d2", "--report=out", cwd=folder)
    assert results_in(folder / "out")["versions"]["paddle"].endswith(" and 9.9")


@pytest.mark.parametrize("depth", [900, 100_000])
def test_a_deeply_nested_results_file_is_a_bad_file(tmp_path, depth):
    nested = "[" * depth + "]" * depth
    (tmp_path / "deep.json").write_text(f'{{"format": 1, "options": {{"a": {nested}}}}}')
    done = trt_ut("report", "deep.json", "--report=out", cwd=tmp_path)
    assert done.returncode == 2 and "deep.json" in done.stderr


def test_a_finding_states_its_dtype(tmp_path):
    done = cli("--op=exp", ORT, "--no-known-bugs", "--shrink-budget=0", cwd=tmp_path)
    rows = dict(line.split(None, 1) for line in done.stdout.splitlines() if line[:2] == "  ")
    assert rows["case"].startswith("X int") and "int" in rows["trigger"]
