"""Ctrl-C, SIGTERM and a kill of the parent, on a backend that hangs on purpose."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from helpers import environment, results_in, write_module

# Op a passes. Op b passes the first case that it is given, and hangs on the second.
TWO_OPS = """
    from faulty_backends import bias

    class Base(t.TrtLayerAutoScanTest):
        def sample_program(self, draw):
            x = t.TensorConfig((draw(t.dims()),))
            attrs = {"scale": 2.0, "bias": bias(self.fault)}
            op = t.OpConfig("scale", {"X": ["x"]}, {"Out": ["y"]}, attrs)
            return t.ProgramConfig([op], {"x": x}, ["y"])
    class TestA(Base):
        op, fault = "a", "none"
    class TestB(Base):
        op, fault = "b", "hang-later"
"""


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def start(tmp_path):
    """Starts a scan in a process group of its own, as a shell would."""
    runs = []

    def start(source, jobs):
        module = write_module(tmp_path, "two", source)
        (tmp_path / "tmp").mkdir()
        arguments = [module, "--backend=faulty", "--examples=2", "--report=.", "-j", jobs]
        runs.append(
            subprocess.Popen(
                [sys.executable, "-m", "trt_ut", *arguments],
                cwd=tmp_path,
                env=environment(TMPDIR=str(tmp_path / "tmp"), FAULTY_MARKER=str(tmp_path / "b")),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
        )
        return runs[-1]

    yield start
    for run in runs:
        run.kill()
        run.communicate()


ENDINGS = {
    "ctrl-c": lambda pid: os.killpg(pid, signal.SIGINT),
    "term": lambda pid: os.kill(pid, signal.SIGTERM),
    "kill": lambda pid: os.kill(pid, signal.SIGKILL),
}


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_outlives_the_run_and_its_results_are_kept(tmp_path, start, ending, jobs):
    run = start(TWO_OPS, jobs)
    wait_for(lambda: (tmp_path / "b.hanging").exists() and results_in(tmp_path)["ops"])
    family = psutil.Process(run.pid).children(recursive=True)
    assert len(family) >= 3
    ENDINGS[ending](run.pid)
    output = run.communicate(timeout=60)[0]
    wait_for(lambda: not any(map(alive, family)), 20)
    assert not list((tmp_path / "tmp").glob("trt_ut-*"))
    results = results_in(tmp_path)
    passes = {op["op"]: op["outcomes"]["pass"] for op in results["ops"]}
    assert (results["complete"], results["errors"], results["findings"]) == (False, [], [])
    if ending == "kill":
        assert passes == {"a": 2}
    else:
        assert passes == {"a": 2, "b": 1} and (tmp_path / "index.html").exists()
        assert run.returncode == 130 and "cut short: b" in output
        assert "Traceback" not in output and "time budget" not in output


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_ctrl_c_that_lands_in_a_finalizer_still_ends_the_scan(start, jobs):
    """Python prints and drops an exception that is raised there."""
    finalizer = """
    import os, signal, time

    class Interrupter:
        def __del__(self):
            os.killpg(0, signal.SIGINT)
            time.sleep(0.3)

    def sample_program(self, draw):
        del TestA.sample_program
        Interrupter()
        return self.sample_program(draw)

    TestA.sample_program = sample_program
    """
    run = start(TWO_OPS + finalizer, jobs)
    output = run.communicate(timeout=60)[0]
    assert run.returncode == 130 and "Traceback" not in output


def test_a_ctrl_c_while_the_jobs_start_is_quiet(tmp_path, start):
    run = start(TWO_OPS, "2")
    wait_for(psutil.Process(run.pid).children)
    os.killpg(run.pid, signal.SIGINT)
    output = run.communicate(timeout=60)[0]
    assert run.returncode == 130 and "Traceback" not in output
    assert not list((tmp_path / "tmp").glob("trt_ut-*"))
