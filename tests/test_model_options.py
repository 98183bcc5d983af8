"""`model` with the options of a scan, and its progress."""

import io
import os
import threading
import time

import pytest
from faulty_backends import bias
from helpers import CASES, chain, cli, environment, other_install, results_in, start
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut import BackendInfo
from trt_ut.core.results import Converter
from trt_ut.report.terminal import Terminal
from trt_ut.targets.model_lanes import usage_of
from trt_ut.workers.process import Worker

SOURCE = os.environ.get("PADDLE_SOURCE")
ROW = [[-1.0, 0.25, 0.5, 2.0]]


def saved(folder, *steps):
    with start() as executor:
        executor.prepare(chain(ROW, *steps)).job.model.write(folder)
    return folder


def test_two_jobs_work_at_once_and_change_no_result(tmp_path, monkeypatch):
    model = saved(tmp_path, ("sin", {}), ("tanh", {}), ("relu", {}))

    def results(jobs):
        options = "--backend=faulty-op", "--precision=fp32", "--precision=fp16", "--shrink-budget=0"
        assert cli("model", model, *options, f"-j{jobs}", cwd=tmp_path).returncode == 1
        found = results_in(tmp_path / "trt-ut-report")
        return found["notes"], found["ops"][0]["cells"], [f["id"] for f in found["findings"]]

    alone, meeting, met, call = results(1), threading.Barrier(2), set(), Worker.call

    def call_with_another(worker, method, *arguments):
        if method == "execute" and len(met) < 2:
            met.add(worker.pid)
            meeting.wait(120)
        return call(worker, method, *arguments)

    monkeypatch.setattr(Worker, "call", call_with_another)
    assert results(2) == alone
    assert len(met) == 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_time_budget_keeps_the_verdicts_so_far(tmp_path, monkeypatch, jobs):
    """The budget ends once the first backend has its verdict, while the second hangs."""
    model, timers = saved(tmp_path, ("scale", {"scale": 2.0, "bias": bias("hang")})), []
    monkeypatch.setattr(threading.Timer, "start", lambda timer: timers.append(timer))
    monkeypatch.setattr(
        Terminal, "tick", lambda _: threading.Thread(target=timers[0].function).start()
    )
    options = "--backend=onnxruntime", "--backend=faulty", "--time-budget=90s", f"-j{jobs}"
    done = cli("model", model, *options, cwd=tmp_path)
    results = results_in(tmp_path / "trt-ut-report")
    assert (timers[0].interval, done.returncode, results["complete"]) == (90, 3, False)
    assert [op["outcomes"] for op in results["ops"]] == [{"pass": 1}, {}]
    assert done.stdout.splitlines()[-1].startswith("Unfinished: nothing new in 1 case")
    assert "The time budget ended before the run did" in done.stdout


@pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
@pytest.mark.parametrize(("on_base", "code", "status"), [("{}", 0, "preexisting"), ("", 1, "new")])
def test_a_fault_that_the_base_has_too_is_preexisting(tmp_path, on_base, code, status):
    model, base = CASES.parent / "models/encoder_pir", other_install(tmp_path, FAULTY_SWAPS=on_base)
    options = "--backend=faulty-pir", f"--against={base}", "--shape=ids=1,4", "--shrink-budget=0"
    done = cli("model", model, *options, cwd=tmp_path, env=environment(FAULTY_SWAPS="{}"))
    findings = results_in(tmp_path / "trt-ut-report")["findings"]
    assert [(each["op"], each["status"]) for each in findings] == [("pd_op.softmax", status)]
    assert done.returncode == code


@pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")
def test_a_source_chooses_the_backend_and_no_constant_is_folded_beside_a_loop(tmp_path):
    """Paddle's driver fails on the folded empty axes of the loop's sum."""
    model = CASES.parent / "models/flow/new/loop"
    done = cli("model", model, f"--paddle-source={SOURCE}", "-j1", cwd=tmp_path)
    assert done.returncode == 0
    assert results_in(tmp_path / "trt-ut-report")["backends"] in (["pir-network"], ["pir-trt"])


def test_constants_are_folded_only_in_a_model_that_converts_whole():
    converters = {"ops.py:sin": Converter(["pd_op.sin"], 1, 0, [])}
    backend = BackendInfo({}, usages=("unfolded",), converters=converters)
    sine, mixed = chain(ROW, ("sin", {})), chain(ROW, ("sin", {}), ("cos", {}))
    tried = [(sine, True), (sine, False), (mixed, True)]
    usages = [usage_of(case, backend, whole=whole) for case, whole in tried]
    assert usages == ["plain", "unfolded", "unfolded"]


def test_a_log_gets_the_current_step_only_now_and_then(monkeypatch):
    monkeypatch.setattr("trt_ut.report.terminal._FIRST_PAUSE", 0.2)
    log = io.StringIO()
    with Terminal(log) as terminal:
        for number in range(100):
            terminal.about("block 1").step(f"op {number}")
        while "op 99" not in log.getvalue():
            time.sleep(0.05)
    lines = log.getvalue().splitlines()
    assert len(lines) < 5
    assert lines[-1].endswith(" s: block 1, op 99")
