"""Outcomes and supervision, on a backend that fails on purpose."""

import os
import signal
from dataclasses import replace

import numpy as np
import psutil
import pytest
from faulty_backends import bias
from helpers import start, unary_case
from test_interrupts import wait_for

from trt_ut.backends.gpus import Gpu, chosen
from trt_ut.backends.paddle.trt import _paddle_plugins, _tensorrt_version
from trt_ut.core.errors import UnavailableError
from trt_ut.workers import machine, pool
from trt_ut.workers.environment import link_libraries
from trt_ut.workers.machine import PROCESSES_A_GPU, auto_processes
from trt_ut.workers.process import Raised, Worker
from trt_ut.workers.survival import MAX_SURVIVALS


def case_with(fault):
    return unary_case("scale", [1.0, -2.0], [3.0], scale=2.0, bias=bias(fault))


@pytest.fixture(scope="module")
def executor():
    with start("faulty", timeout=4, shared=False) as executor:
        yield executor


@pytest.mark.parametrize(
    ("fault", "outcome", "stage", "detail"),
    [
        ("segfault", "crash", "build", "SIGSEGV during build: Error Code 4: bad layer"),
        ("failed-build", "crash", "build", "SIGSEGV during build: no network was built"),
        ("abort", "crash", "run", "SIGABRT"),
        ("hang", "timeout", "build", "no answer in 4 s"),
        ("build", "build-error", "build", "cannot build this"),
        ("run", "run-error", "run", "cannot run this"),
        ("values", "mismatch", "run", "2 of 2 values wrong"),
        ("shape", "mismatch", "run", "shape [1, 2], not [2]"),
        ("dtype", "mismatch", "run", "dtype int32, not float32"),
        ("reload", "mismatch", "reload", "reloading"),
        ("overwrite", "mismatch", "run", "the engine changed it"),
        ("decline", "declined", "build", "left to Paddle"),
        ("no-library", "blocked", "run", "this machine cannot run it: no libfaulty"),
        ("block", "blocked", "reload", "no kernels here"),
    ],
)
def test_a_fault_costs_one_case(executor, fault, outcome, stage, detail):
    verdict = executor.judge(replace(case_with(fault), device_inputs=("x",)), "faulty")
    assert (verdict.outcome, verdict.stage) == (outcome, stage)
    assert detail in verdict.detail
    healthy = executor.judge(case_with("none"), "faulty")
    assert (healthy.outcome, healthy.comparisons) == ("pass", 2)


def test_a_crash_names_its_own_innermost_functions_and_keeps_its_stored_signature(executor):
    verdict = executor.judge(case_with("traced"), "faulty")
    stack = ["SkipGroupnormActPluginDynamic::enqueue", "TensorRTEngine::Enqueue"]
    assert verdict.detail == "SIGFPE during run: in {}, under {}".format(*stack)
    signal_line, *frames = verdict.log.splitlines()
    assert "Erroneous arithmetic operation" in signal_line
    assert frames[:2] == [f"  in {name}" for name in stack]
    assert frames[-1] == "  in AnalysisPredictor::ZeroCopyRun"
    assert verdict.error == "SIGFPE during run: FatalError: _ is detected by the operating system."


def test_a_missing_precision_is_skipped_and_a_rejected_case_invalid(executor):
    skipped = executor.judge(replace(case_with("none"), precision="int8"), "faulty")
    assert (skipped.outcome, skipped.detail) == ("skipped", "faulty has no int8")
    assert executor.judge(unary_case("softmax", [1.0], axis=3), "faulty").outcome == "invalid"


def test_workers_stay_warm_until_their_memory_grows(executor, monkeypatch):
    executor.judge(case_with("none"), "faulty")
    first = executor.pool("faulty").pids()[0]
    executor.judge(case_with("none"), "faulty")
    assert executor.pool("faulty").pids()[0] == first
    monkeypatch.setattr(pool, "MAX_GROWTH_BYTES", -(1 << 40))
    assert executor.judge(case_with("none"), "faulty").outcome == "pass"
    assert first not in executor.pool("faulty").pids() and not psutil.pid_exists(first)


def workers_used(executor, faults):
    """For each crash, the process that judges the healthy case after it."""
    pids = []
    for fault in faults:
        assert executor.judge(case_with(fault), "faulty").outcome == "crash"
        assert executor.judge(case_with("none"), "faulty").outcome == "pass"
        pids.append(executor.pool("faulty").pids()[0])
    return pids


def test_a_worker_outlives_a_bounded_number_of_failed_builds():
    with start("faulty") as executor:
        first = executor.pool("faulty").pids()[0]
        *kept, last = workers_used(executor, ["failed-build"] * (MAX_SURVIVALS + 1))
    assert set(kept) == {first} and last != first


@pytest.mark.parametrize("fault", ["segfault", "segfault-later", "abort"])
def test_a_survivor_dies_of_any_other_crash(executor, fault):
    before, after = workers_used(executor, ["failed-build", fault])
    assert before != after


@pytest.mark.parametrize(("fault", "death"), [("segfault", "SIGSEGV"), ("abort", "SIGABRT")])
def test_a_crash_whose_handler_never_returns_is_not_a_timeout(monkeypatch, fault, death):
    monkeypatch.setenv("FAULTY_STUCK_HANDLERS", "1")
    with start("faulty", timeout=30) as executor:
        verdict = executor.judge(case_with(fault), "faulty")
    assert (verdict.outcome, verdict.detail.split()[0]) == ("crash", death)


def test_no_survivor_is_kept_once_one_has_failed_its_checks():
    with start("faulty", timeout=4) as executor:
        first = executor.pool("faulty").pids()[0]
        assert len({first, *workers_used(executor, ["failed-build-locked", "failed-build"])}) == 3


@pytest.mark.parametrize(("lanes", "workers_after"), [(1, 2), (2, 2)])
def test_a_death_adds_a_spare_only_if_no_worker_was_ready(lanes, workers_after):
    with start("faulty-gpu", lanes=lanes) as executor:
        executor.machine()
        workers = executor.pool("faulty-gpu")
        wait_for(workers.all_ready)
        assert len(workers.pids()) == lanes
        assert executor.judge(case_with("segfault"), "faulty-gpu").outcome == "crash"
        assert len(workers.pids()) == workers_after


def test_without_crash_survival_a_failed_build_costs_the_worker():
    with start("faulty", no_crash_survival=True) as executor:
        first = executor.pool("faulty").pids()[0]
        assert workers_used(executor, ["failed-build"]) != [first]


def test_a_fresh_worker_leaves_the_warm_one_in_place():
    with start("faulty") as executor:
        executor.judge(case_with("none"), "faulty")
        before = executor.pool("faulty").pids()
        assert executor.judge(case_with("stale"), "faulty").outcome == "mismatch"
        assert executor.judge(case_with("stale"), "faulty", fresh=True).outcome == "pass"
        assert executor.pool("faulty").pids() == before


def test_a_kill_from_outside_is_not_blamed_on_the_case(executor):
    for service in ("faulty", "reference"):
        executor.judge(case_with("none"), "faulty")
        os.kill(executor.pool(service).pids()[0], signal.SIGKILL)
        assert executor.judge(case_with("none"), "faulty").outcome == "pass"


def test_workers_killed_as_they_start_are_replaced_for_a_while(monkeypatch):
    original, kills = Worker.__init__, [12]

    def start_and_kill(worker, *arguments):
        original(worker, *arguments)
        if kills[0]:
            kills[0] -= 1
            worker.kill()

    monkeypatch.setattr(Worker, "__init__", start_and_kill)
    with start(shared=False) as executor:
        assert "paddle" in executor.info("reference").versions and kills == [0]
        kills[0] = 100
        monkeypatch.setattr(pool, "_RESTART_SECONDS", 0)
        with pytest.raises(UnavailableError, match="want of memory"):
            executor.info("faulty")


def test_wheel_libraries_get_bare_names_and_a_system_install_is_left_alone(tmp_path):
    link_libraries(variables := {}, tmp_path / "links", [tmp_path])
    assert variables == {}
    library = tmp_path / "tensorrt" / "libnvinfer.so.8"
    library.parent.mkdir()
    library.touch()
    link_libraries(variables, tmp_path / "links", [tmp_path])
    assert variables == {"LD_LIBRARY_PATH": f"{tmp_path / 'links'}:{library.parent}"}
    assert (tmp_path / "links" / "libnvinfer.so").resolve() == library


def test_an_error_reaches_the_harness_by_its_type_whatever_its_name():
    with pytest.raises(MemoryError) as numpys:
        np.empty(1 << 60, np.uint8)
    assert Raised.of(numpys.value).kind is MemoryError
    foreign = Raised.of(type("UnavailableError", (OSError,), {})("no such device"))
    assert (foreign.kind, str(foreign)) == (OSError, "UnavailableError: no such device")


def test_only_paddles_plugins_are_found_in_a_saved_engine(tmp_path):
    names = [b"cask_plugin", b"_ZN11cask_plugin7pooling", b"pool_plugin_dynamic", b"BatchedNMS_TRT"]
    (tmp_path / "trt_serialized_1").write_bytes(b"\0".join(names))
    assert _paddle_plugins(tmp_path) == ["pool_plugin_dynamic"]


def test_auto_processes_follow_cards_cores_and_memory():
    cards = [
        Gpu("0", "GPU-aa", 80000, "Big"),
        Gpu("1", "GPU-bb", 80000, "Big"),
        Gpu("2", "GPU-cc", 7000, "Small"),
    ]
    assert auto_processes(chosen(cards, "0,GPU-bb"), 64, 1 << 20) == 2 * PROCESSES_A_GPU
    assert auto_processes(chosen(cards, "2"), 64, 1 << 20) == 2
    assert auto_processes(chosen(cards, "0"), 6, 1 << 20) == 4
    assert auto_processes(chosen(cards, "0"), 64, 7000) == 1
    assert auto_processes(chosen(cards, ""), 3, 1 << 20) == 3


def test_a_full_card_is_left_out_and_the_others_are_used(monkeypatch):
    gpus = [Gpu("0", "GPU-aa", 300, "Big"), Gpu("1", "GPU-bb", 80000, "Big")]
    monkeypatch.setattr(machine, "visible_gpus", lambda: gpus)
    assert auto_processes(gpus, 64, 1 << 20) == PROCESSES_A_GPU
    assert {machine.share_of_machine(number, 4).device for number in range(4)} == {"GPU-bb"}


@pytest.mark.parametrize(("visible", "processes"), [("MIG-12", 3), ("MIG-GPU-aa/1/0", 1)])
def test_a_mig_device_is_a_gpu_of_its_own_size(visible, processes):
    devices = [Gpu("0", "GPU-aa", 0, "Big"), Gpu("", "MIG-12-34", 9500, "Big MIG 1g.10gb")]
    assert chosen(devices, None) == devices[:1]
    gpus = chosen(devices, visible)
    assert len(gpus) == 1 and auto_processes(gpus, 64, 1 << 20) == processes


@pytest.mark.parametrize(
    ("number", "version"), [(8503, "8.5.3"), (100500, "10.5.0"), (101302, "10.13.2")]
)
def test_tensorrts_version_as_paddle_splits_it(number, version):
    assert _tensorrt_version(number // 1000, number % 1000 // 100, number % 100) == version


def test_arrays_of_any_layout_cross_to_a_worker_and_back(executor):
    large = np.random.default_rng(0).random((300, 200), np.float32)
    arrays = [large, large.T, large[::2], large > 0.5, np.broadcast_to(large[0], (500, 200))]
    arrays += [large.astype(np.float16), large[:0], np.array(1.5)]
    back = executor.pool("reference").call("apply", list, ([*arrays, large],), timeout=60).value
    for sent, got in zip(arrays, back, strict=False):
        np.testing.assert_array_equal(got, sent, strict=True)
    assert back[0] is back[-1] and all(each.flags.writeable for each in back)
