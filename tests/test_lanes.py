"""Building the cases of one op side by side."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import threading

import psutil
import pytest
from faulty_backends import bias
from helpers import cli, environment, results_in, start, write_module
from test_interrupts import alive, wait_for
from test_scan import known_bug, scale_module, scan

import trt_ut as t
from trt_ut.workers.machine import share_of_machine

ONE_OP = """
    from faulty_backends import bias
    class TestScale(t.TrtLayerAutoScanTest):
        op = "scale"
        def sample_program(self, draw):
            x = draw(t.tensors(rank=(1, 4), dtypes="float32"))
            return self.program(X=x, scale=2.0, bias=bias({!r}))
"""


def most_at_once(log):
    spans = [tuple(map(float, line.split())) for line in log.read_text().splitlines()]
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


@pytest.mark.parametrize(
    ("allowed", "ops", "lanes"), [(12, 12, 1), (12, 7, 1), (12, 4, 2), (1, 1, 1)]
)
def test_lanes_use_only_the_room_that_processes_leave(allowed, ops, lanes):
    assert share_of_machine(0, ops, allowed).lanes == lanes


def test_a_backend_on_the_cpu_keeps_to_one_lane():
    with start("faulty", lanes=3) as executor:
        assert executor.lanes == 1


def test_lanes_change_no_result_and_build_nothing_extra(tmp_path, monkeypatch):
    def sample_program(self, draw):
        fault = draw.choice("slow", "slow", "decline", "block", "values", "shape", "abort")
        x = draw(t.tensors(rank=(1, 4), dtypes=("float32", "float64")))
        return self.program(X=x, scale=draw.choice(1.0, 2.0), bias=bias(fault))

    bugs = [known_bug(tmp_path, "values", ["values"])]
    module, seen = scale_module(sample_program=sample_program, known_bugs=bugs), []
    for lanes in (1, 3):
        monkeypatch.setenv("FAULTY_LOG", str(log := tmp_path / f"{lanes}.log"))
        with start("faulty-gpu", lanes=lanes) as executor:
            op, report = scan(executor, module, examples=20, shrink_budget=0)
        findings = [(finding.id, finding.count, finding.known) for finding in report.findings]
        seen.append((op.tried, op.outcomes, findings, len(log.read_text().splitlines())))
        assert min(lanes, 2) <= most_at_once(log) <= lanes
    assert seen[0] == seen[1]
    assert set(op.outcomes) == {"pass", "declined", "blocked", "mismatch", "crash"}


def test_lanes_lose_no_case_when_their_workers_are_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTY_LOG", str(tmp_path / "log"))
    rng, done, killed = random.Random(0), threading.Event(), []

    def kill_at_random():
        while len(killed) < 6 and not done.wait(rng.uniform(0.3, 0.9)):
            with contextlib.suppress(IndexError, ProcessLookupError):
                os.kill(pid := rng.choice(executor.pool("faulty-gpu").pids()), signal.SIGKILL)
                killed.append(pid)

    with start("faulty-gpu", lanes=3) as executor:
        executor.machine()
        threading.Thread(target=kill_at_random, daemon=True).start()
        op, _ = scan(executor, scale_module("slow"), examples=30)
        done.set()
    assert len(killed) >= 3 and op.outcomes == {"pass": 30}
    assert [each.rank for each in op.tried] == list(range(30))


def test_a_convolution_gets_a_spare_and_is_built_one_case_at_a_time(tmp_path, monkeypatch):
    def sample_program(self, draw):
        x = draw(t.tensors(rank=(1, 4), dtypes="float32"))
        op = t.OpConfig("scale", {"X": ["x"]}, {"Out": ["y"]}, {"scale": 2.0, "bias": bias("slow")})
        return t.ProgramConfig([op], {"x": x}, ["y"])

    monkeypatch.setenv("FAULTY_LOG", str(log := tmp_path / "log"))
    with start("faulty-gpu", lanes=2) as executor:
        op, _ = scan(executor, scale_module(op="conv2d", sample_program=sample_program))
        assert len(executor.pool("faulty-gpu").pids()) == 2
    assert op.outcomes == {"pass": 12} and most_at_once(log) == 1


def test_the_command_line_gives_a_lone_op_two_lanes(tmp_path):
    module, log = write_module(tmp_path, "scale", ONE_OP.format("slow")), tmp_path / "log"
    arguments = [module, "--backend=faulty-gpu", "--examples=12", "--report=.", "-j4"]
    assert cli(*arguments, cwd=tmp_path, env=environment(FAULTY_LOG=str(log))).returncode == 0
    assert results_in(tmp_path)["ops"][0]["outcomes"] == {"pass": 12}
    assert most_at_once(log) == 2


def test_ctrl_c_ends_every_lane(tmp_path):
    module = write_module(tmp_path, "scale", ONE_OP.format("hang"))
    command = [sys.executable, "-m", "trt_ut", module, "--backend=faulty-gpu", "-j3"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(), stderr=subprocess.PIPE, start_new_session=True
    ) as run:
        try:
            parent = psutil.Process(run.pid)
            wait_for(lambda: sum("faulty-gpu" in c.cmdline() for c in parent.children()) == 2)
            family = parent.children(recursive=True)
            os.killpg(run.pid, signal.SIGINT)
            assert b"Traceback" not in run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 130
    wait_for(lambda: not any(map(alive, family)), 20)
