"""Shards, remote workers, the time budget and the soak."""

import socket
import subprocess
import sys
import textwrap
import time

import psutil
import pytest
from helpers import ROOT, cli, results_in, trt_ut, write_module
from test_interrupts import TWO_OPS

from trt_ut.authoring.loading import suite_modules
from trt_ut.core.options import Options
from trt_ut.pytest_plugin.schedule import Schedule
from trt_ut.pytest_plugin.settings import Settings
from trt_ut.targets.choose import shard_of

OPS = ["exp", "gather_nd", "gelu", "index_select"]
SCAN = [
    "--backend=onnxruntime",
    "--no-known-bugs",
    "--no-history",
    "--examples=8",
    *(f"--op={op}" for op in OPS),
]


def essence(folder):
    results = results_in(folder)
    return (
        [(op["op"], op["tried"]) for op in results["ops"]],
        sorted(
            (f["id"], f["count"], (folder / f["case"]).read_text()) for f in results["findings"]
        ),
    )


@pytest.fixture(scope="module")
def one_process(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    assert cli(*SCAN, "-j1", "--report=.", cwd=folder).returncode == 1
    assert {each["op"] for each in results_in(folder)["findings"]} == {"exp", "gelu"}
    return essence(folder)


def test_shards_are_balanced_and_cover_every_op_once():
    shards = [shard_of(suite_modules(), (number, 7)) for number in range(1, 8)]
    assert sorted(op for shard in shards for op in shard) == list(suite_modules())
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


def test_four_merged_shards_equal_one_process_and_a_missing_one_is_named(tmp_path, one_process):
    for number in "1234":
        cli(*SCAN, f"--shard={number}/4", f"--report={number}", cwd=tmp_path)
    assert cli("report", *"1234", "--report=all", cwd=tmp_path).returncode == 1
    assert essence(tmp_path / "all") == one_process
    done = cli("report", *"34", "--report=some", cwd=tmp_path)
    assert done.returncode != 0 and "missing shards: 1/4, 2/4" in done.stderr


@pytest.fixture
def socket_workers(tmp_path):
    """The options that name two workers on loopback, each in a folder of its own."""
    servers, specs = [], []
    try:
        for name in ("a", "b"):
            (tmp_path / name).mkdir()
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                address = f"127.0.0.1:{probe.getsockname()[1]}"
            command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
            servers.append(subprocess.Popen(command, cwd=tmp_path / name, stdout=subprocess.PIPE))
            assert b"Entering Accept loop" in servers[-1].stdout.readline()
            specs.append(f"--tx=socket={address}")
        yield specs
    finally:
        for server in servers:
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                process.terminate()
            server.communicate()


def test_two_socket_workers_equal_one_process(tmp_path, socket_workers, one_process):
    done = trt_ut(*SCAN, *socket_workers, "--report=out", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert essence(tmp_path / "out") == one_process


def test_socket_workers_share_the_rounds_of_a_time_budget(tmp_path, socket_workers, one_process):
    rounds = ["--time-budget=1h", "--shrink-budget=0"]
    done = trt_ut(*SCAN, *socket_workers, *rounds, "--report=out", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert essence(tmp_path / "out")[0] == [(op, tried[:8]) for op, tried in one_process[0]]


def test_a_time_budget_gives_every_op_its_first_cases_and_says_what_was_left(tmp_path):
    ops = ["--op=gather_nd", "--op=index_select", "--op=fill_any_like"]
    done = trt_ut(
        *ops, "--backend=onnxruntime", "--time-budget=10s", "-j1", "--report=out", cwd=tmp_path
    )
    order = [line.split()[0] for line in done.stdout.splitlines() if " on onnxruntime: " in line]
    results = results_in(tmp_path / "out")
    assert len(set(order[:3])) == len(order[:3]) and results["complete"]
    assert len(results["ops"]) + len(results["not_run"]) == 3
    assert any("The time budget ended the scan" in note for note in results["notes"])


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_start_up_counts_against_a_time_budget(tmp_path, jobs):
    slow = write_module(tmp_path, "slow", "import time\ntime.sleep(3)\n" + textwrap.dedent(TWO_OPS))
    done = trt_ut(slow, "--backend=faulty", "--time-budget=2s", "-j", jobs, cwd=tmp_path)
    results = results_in(tmp_path / "trt-ut-report")
    assert done.returncode == 3 and (results["ops"], results["not_run"]) == ([], ["a", "b"])


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_under_a_time_budget_a_quick_op_overtakes_a_slow_one_and_no_rank_is_lost(tmp_path, jobs):
    source = """
        from faulty_backends import bias

        class Base(t.TrtLayerAutoScanTest):
            def sample_program(self, draw):
                x = draw(t.tensors(rank=(1, 3), dtypes="float32"))
                attrs = {"scale": 2.0, "bias": bias(self.fault)}
                op = t.OpConfig("scale", {"X": ["x"]}, {"Out": ["y"]}, attrs)
                return t.ProgramConfig([op], {"x": x}, ["y"])
        class TestA(Base):
            op, fault = "a", "slow"
        class TestB(Base):
            op, fault = "b", "none"
    """
    module = write_module(tmp_path, "two", source)
    arguments = ["--backend=faulty", "--time-budget=1h", "--examples=24", "--report=out"]
    done = trt_ut(module, *arguments, "-j", jobs, cwd=tmp_path)
    order = [line[0] for line in done.stdout.splitlines() if " on faulty: " in line]
    assert done.returncode == 0 and sorted(order) == list("aaaabbbb")
    assert order[-1] == "a" or jobs == "2"  # two jobs end their last rounds in either order
    for op in results_in(tmp_path / "out")["ops"]:
        assert [tried["rank"] for tried in op["tried"]] == list(range(24))


@pytest.fixture
def schedule():
    schedule = Schedule(Settings(Options(time_budget=600, examples=96), time.time()))
    schedule.record("m.py::T[slow-round1]", 12.0)
    schedule.record("m.py::T[quick-round1]", 2.0)
    return schedule


def test_rounds_are_ordered_by_the_time_that_each_op_will_have_had(schedule):
    waiting = ["slow-round2", "new-round2", "quick-round5", "quick-round4", "new-round1"]
    waiting.sort(key=lambda name: schedule.key(f"m.py::T[{name}]"))
    assert waiting == ["new-round1", "quick-round4", "slow-round2", "quick-round5", "new-round2"]


def test_a_short_soak_loses_nothing():
    command = [sys.executable, ROOT / "tests" / "soak.py", "--signals=8"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_one_cause_in_sibling_ops_is_one_finding_with_the_same_ids_at_any_j(tmp_path):
    """The built-in modules also draw rare failures, whose triggers take far more cases."""
    source = """
        class Base(t.TrtLayerAutoScanTest):
            def sample_program(self, draw):
                x = draw(t.tensors(rank=(1, 3), dtypes="float32"))
                return self.program(X=x, dim=[0], keep_dim=draw.flag(), reduce_all=draw.flag())
        class TestMax(Base):
            op = "reduce_max"
        class TestMin(Base):
            op = "reduce_min"
        class TestCumsum(t.TrtLayerAutoScanTest):
            op = "cumsum"
            def sample_program(self, draw):
                x = t.TensorConfig((draw(t.dims(2)),))
                return self.program(X=x, axis=0, reverse=draw.flag(3), exclusive=draw.flag(3))
    """
    siblings = write_module(tmp_path, "siblings", source)

    def ids(jobs):
        ops = [siblings, "--examples=10"]
        options = ["--no-known-bugs", "--no-history", "--shrink-budget=10m", f"--report={jobs}"]
        cli(*ops, *options, "--backend=onnxruntime", "-j", jobs, cwd=tmp_path)
        return [
            [(each["op"], each["id"], each["error"]) for each in (finding, *finding["others"])]
            for finding in results_in(tmp_path / jobs)["findings"]
        ]

    found = ids("1")
    (scalar,) = [each for each in found if "for a scalar" in each[0][2]]
    assert {op for op, _, _ in scalar} == {"reduce_max", "reduce_min"} and found == ids("2")
    assert [len(each) for each in found if each[0][0] == "cumsum"] == [1, 1]
