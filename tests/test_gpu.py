"""The harness on real TensorRT."""

import itertools
from dataclasses import replace

import pytest
from helpers import (
    CASES,
    built_in,
    environment,
    noted_outcome,
    other_install,
    results_in,
    start,
    trt_ut,
    unary_case,
    write_module,
)

from trt_ut import load_case

pytestmark = pytest.mark.gpu
BACKENDS = ["paddle-trt", "onnx-trt"]


@pytest.fixture(scope="module")
def executor():
    with start(*BACKENDS) as executor:
        yield executor


def candidates(op):
    return (each.case for each in built_in(op).candidates().first_pool())


def is_plain(case):
    arrays = case.feeds[0].values()
    return case.dynamic and case.precision == "fp32" and all(a.itemsize == 4 for a in arrays)


def test_stored_cases_replay_to_their_noted_outcomes(tmp_path):
    bugs, healthy = (sorted((CASES / name).glob("*.json")) for name in ("paddle-trt", "healthy"))
    native = [CASES / "gpu" / "mish.json", CASES / "gpu" / "int64_index.json"]
    done = trt_ut("replay", *bugs, *healthy, *native, "--report", tmp_path, cwd=tmp_path)
    print(done.stdout)
    results = results_in(tmp_path)
    kernels_fail = any("kernels do not work" in note for note in results["notes"])
    wanted = [*map(noted_outcome, bugs + healthy), *["blocked" if kernels_fail else "pass"] * 2]
    assert (done.returncode, results["backends"], len(bugs)) == (1, ["paddle-trt"], 12)
    assert [entry["outcome"] for entry in results["replayed"]] == wanted
    assert all("[error]" in f["log"] for f in results["findings"] if f["outcome"] == "crash")


def test_stored_graphs_replay_to_their_noted_outcomes(executor):
    paths = sorted((CASES / "graphs").glob("*.json"))
    outcomes = [executor.judge(load_case(path), "paddle-trt").outcome for path in paths]
    assert outcomes == [noted_outcome(path) for path in paths]


def test_what_a_pass_leaves_of_a_program_is_run(executor):
    rightly = unary_case("dropout", [1.0], is_test=True, dropout_implementation="upscale_in_train")
    verdict = executor.judge(rightly, "paddle-trt")
    assert (verdict.outcome, verdict.detail) == ("declined", "a pass eliminated the op")
    assert verdict.comparisons and not verdict.built
    # The pass deletes this attention, whose scale it finds unfit, and puts nothing in its place.
    assert executor.judge(load_case(CASES / "gpu" / "deleted_attention.json"), "paddle-trt").failed


@pytest.mark.parametrize("backend", BACKENDS)
def test_device_inputs_share_a_buffer_as_feeds_grow_and_shrink(executor, backend):
    case = load_case(CASES / "healthy" / "gather_nd.json")
    feeds = sorted(case.feeds, key=lambda feed: feed["x"].size)
    assert feeds[0]["x"].size < feeds[-1]["x"].size
    case = replace(case, feeds=[*feeds, *reversed(feeds)], device_inputs=("x", "i"))
    verdict = executor.judge(case, backend)
    assert (verdict.outcome, verdict.comparisons) == ("pass", len(case.feeds)), verdict.detail


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("op", ["reshape2", "expand_v2", "slice"])
def test_one_engine_runs_over_three_values_of_a_host_tensor(executor, op, backend):
    def varies(case):
        hosts = [name for name, span in case.ranges.items() if span.min_value]
        return any(len({feed[name].tobytes() for feed in case.feeds}) >= 3 for name in hosts)

    cases = (case for case in candidates(op) if is_plain(case) and varies(case))
    seen = []
    for case in itertools.islice(cases, 8):
        verdict = executor.judge(case, backend)
        seen.append((verdict.outcome, verdict.detail))
        if verdict.outcome == "pass":
            break
    print(op, backend, seen)
    assert seen[-1][0] == "pass"


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("weight", [False, True])
def test_gathers_axis_tensor_is_judged_or_declined(executor, backend, weight):
    case = next(
        case
        for case in candidates("gather")
        if is_plain(case) and case.has("Axis") and case.input("Axis").weight == weight
    )
    verdict = executor.judge(case, backend)
    print(backend, weight, verdict.outcome, verdict.detail)
    assert verdict.outcome in ("pass", "mismatch", "declined")


@pytest.mark.parametrize("name", ["int8_matmul_v2", "int8_conv2d_rounded_filter"])
def test_int8_passes_inside_one_engine_and_a_doubled_scale_is_caught(executor, name):
    case = load_case(CASES / "gpu" / f"{name}.json")
    right = executor.prepare(case)
    verdict = executor.judge(case, "paddle-trt", right)
    assert (verdict.outcome, verdict.nodes) == ("pass", (1, 2)), verdict.detail

    # The engine gets an input that is dequantized with twice the scale it was quantized with.
    ops = list(case.ops)
    ops[1] = replace(ops[1], inputs={**ops[1].inputs, "Scale": ["doubled"]})
    weights = {**case.weights, "doubled": case.weights["s"] * 2}
    wrong = executor.prepare(replace(case, ops=ops, weights=weights))
    mixed = replace(right, job=wrong.job)
    assert executor.judge(case, "paddle-trt", mixed).outcome == "mismatch"


def test_a_dequantized_filter_is_declined_before_tensorrt_8_6(executor):
    case = load_case(CASES / "gpu" / "int8_conv2d_dequantized_filter.json")
    version = tuple(map(int, executor.info("paddle-trt").versions["tensorrt"].split(".")))
    assert executor.judge(case, "paddle-trt").outcome == (
        "declined" if version < (8, 6) else "pass"
    )


SUM = f"""
    class TestSum(t.TrtLayerAutoScanTest):
        op = "reduce_sum"
        known_bugs = [
            t.KnownBug(
                backend="faulty-trt",
                outcome="mismatch",
                when=lambda case: False,
                cause="adds one",
                case={str(CASES / "healthy" / "reduce_sum.json")!r},
            )
        ]
        def sample_program(self, draw):
            return self.program(X=draw(t.tensors(rank=3, dtypes="float32")), dim=[1])
"""


@pytest.mark.parametrize("faulty", ["base", "head"])
def test_a_gate_calls_a_fault_of_the_base_fixed_and_one_of_the_head_new(tmp_path, faulty):
    base = other_install(tmp_path, FAULTY_SWAPS="1" * (faulty == "base"))
    arguments = ["--backend=faulty-trt", "--examples=3", "--shrink-runs=2", "--report=.", "-j1"]
    head = environment(FAULTY_SWAPS="1" * (faulty == "head"))
    module = write_module(tmp_path, "sum", SUM)
    done = trt_ut(module, *arguments, "--precision=fp32", "--against", base, cwd=tmp_path, env=head)
    print(done.stdout)
    statuses = {
        (each["status"], each["base"]["outcome"]) for each in results_in(tmp_path)["findings"]
    }
    assert (done.returncode, statuses) == (
        (0, set()) if faulty == "base" else (1, {("new", "pass")})
    )
    assert ("fixed: reduce_sum: adds one" in done.stdout) == (faulty == "base")


def test_an_empty_input_is_declined_without_a_build(executor):
    case = next(
        each.case for each in built_in("relu").candidates() if 0 in each.case.ranges["x"].min
    )
    verdict = executor.judge(case, "paddle-trt")
    assert (verdict.outcome, verdict.built) == ("declined", False) and "empty" in verdict.detail
