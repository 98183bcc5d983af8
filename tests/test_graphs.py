"""Random graphs, and the reduction of a failure to what is at fault."""

import itertools
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, chain, cli, environment, results_in, start, trt_ut, write_module

from trt_ut import Case, OpConfig, Outcome, load_case
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.graph import cut, edge_of
from trt_ut.core.options import Options
from trt_ut.targets.choose import chosen_targets
from trt_ut.triage.reduce import Reducer

TANH_IN_THE_MIDDLE = [("sin", {}), ("exp", {}), ("tanh", {}), ("square", {}), ("softplus", {})]


def graphs(count, **options):
    first, *_ = chosen_targets(Options(graphs=True, backend=("onnxruntime",), **options), [])
    return [each.case for each in itertools.islice(first.candidates(), count)]


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime", "faulty-op") as running:
        yield running


@pytest.fixture(scope="module")
def drawn():
    return graphs(48)


def reduced(executor, verdict, backend):
    return Reducer(verdict, lambda c: executor.judge(c, backend), executor.trace, (), 60).run()


def test_graphs_are_valid_varied_and_no_false_alarm(executor, drawn):
    outcomes = [executor.judge(parse_case(dump_case(c)), "onnxruntime").outcome for c in drawn]
    assert set(outcomes) <= {Outcome.PASS, Outcome.DECLINED}
    assert outcomes.count(Outcome.PASS) >= 20
    assert {len(case.ops) for case in drawn} == set(range(2, 9))
    assert len({op.type for case in drawn for op in case.ops}) > 70


def test_a_seed_gives_the_same_graphs_in_any_process(drawn, tmp_path):
    printed = trt_ut("sample", "--graphs", "--examples=3", "--backend=onnxruntime", cwd=tmp_path)
    assert printed.stdout.splitlines() == [dump_case(case) for case in drawn[:3]]


def test_a_trace_keeps_the_order_of_an_op_s_outputs(executor):
    """The next step of a graph is drawn from them."""
    names = [f"part{number}" for number in range(8)]
    split = OpConfig("split", {"X": ["x"]}, {"Out": names}, {"num": 8, "axis": 0})
    trace = executor.trace(Case([split], names, [{"x": np.ones(8, np.float32)}]))
    assert [tensor.name for tensor in trace] == names


def test_any_part_of_a_graph_computes_what_it_did_in_the_whole(executor, drawn):
    rng, compared = random.Random(0), 0
    for case in (each for each in drawn if each.precision == "fp32"):
        kept = sorted(rng.sample(range(len(case.ops)), rng.randint(1, len(case.ops))))
        trace, outputs = executor.trace(case), edge_of(case, set(kept))
        part = cut(case, kept, outputs, trace)
        if outputs and (expected := executor.prepare(part, magnitudes=False).expected):
            compared += 1
            for name, tensor in zip(part.outputs, outputs, strict=True):
                np.testing.assert_allclose(expected[-1][name], trace[tensor].arrays[-1], 1e-5)
    assert compared >= 25


def test_a_part_is_fed_in_half_where_the_whole_declares_half(executor):
    case = chain(np.float16([1, 2]), ("abs", {}), ("relu", {}))
    case = replace(case, output_dtypes={"t0": "float16", "t1": "float16"})
    part = cut(case, [1], case.wiring.fetched, executor.trace(case))
    assert part.feeds[0]["t0"].dtype == np.float16


def test_reducing_keeps_the_failure_and_names_its_op(executor):
    cases, failures = graphs(16, op=("tanh",), precision=("fp32",), size=(4, 8)), 0
    for case in cases:
        assert "tanh" in [op.type for op in case.ops]
        if (verdict := executor.judge(case, "faulty-op")).failed:
            failures += 1
            result = reduced(executor, verdict, "faulty-op")
            assert result.culprit.ops == ["tanh"]
            again = executor.judge(parse_case(dump_case(result.verdict.case)), "faulty-op")
            assert again.outcome is Outcome.MISMATCH
    assert failures >= 5


def test_a_hand_written_graph_is_filed_under_the_op_at_fault(tmp_path, visit):
    (tmp_path / "g.json").write_text(dump_case(chain([0.5, -1.0, 2.0], *TANH_IN_THE_MIDDLE)))
    for command, ops in (("replay", 5), ("reduce", 1)):
        done = cli(command, "g.json", "--backend=faulty-op", "--report", command, cwd=tmp_path)
        (finding,) = results_in(tmp_path / command)["findings"]
        assert (done.returncode, finding["op"]) == (1, "tanh")
        assert len(load_case(tmp_path / command / finding["case"]).ops) == ops
        marks = [node["at_fault"] for node in finding["culprit"]["graph"]]
        assert marks == [False, False, True, False, False]
    for name in ("tanh", "g"):  # its op, and the row of what was scanned
        page = visit(tmp_path / "reduce/index.html", f"#findings?op={name}")
        assert page.inner_text(".finding:visible .op") == "tanh"
    assert page.locator(".graph .fault text").all_text_contents() == ["tanh"]


def test_a_replay_that_is_cut_short_blames_no_op(tmp_path):
    (tmp_path / "g.json").write_text(dump_case(chain([0.5, -1.0, 2.0], *TANH_IN_THE_MIDDLE)))
    arguments = "replay", "g.json", "--backend=faulty-op"
    assert "at fault: tanh\n" in cli(*arguments, cwd=tmp_path).stdout
    assert "at fault: not known" in cli(*arguments, "--shrink-runs=1", cwd=tmp_path).stdout


def test_a_chain_in_a_module_gets_the_trigger_of_the_op_at_fault(tmp_path):
    source = """
    class TestLinear(t.TrtLayerAutoScanTest):
        op = "matmul_v2"

        def sample_program(self, draw):
            x = t.TensorConfig((draw(t.dims()), 3))
            w, b = (t.TensorConfig(shape, weight=True) for shape in ((3, 2), (2,)))
            linear = self.program(X=x, Y=w).then("elementwise_add", Y=b)
            return linear.then("gelu", approximate=draw.flag())
    """
    module = write_module(tmp_path, "linear", source)
    cli(module, "--backend=faulty-op", "--precision=fp32", "--examples=8", cwd=tmp_path)
    (finding,) = results_in(tmp_path / "trt-ut-report")["findings"]
    assert (finding["op"], finding["target"]) == ("gelu", "matmul_v2")
    assert finding["trigger"]["requires"]["approximate"] == ["True"]


def test_batch_norm_can_follow_another_op(tmp_path):
    source = """
    class TestBlock(t.TrtLayerAutoScanTest):
        op = "conv2d"

        def sample_program(self, draw):
            x, w = t.TensorConfig((1, 2, 4, 4)), t.TensorConfig((3, 2, 1, 1), weight=True)
            slots = ("Scale", "Bias", "Mean", "Variance")
            own = {s: t.TensorConfig((3,), values=t.Values(0.5, 2), weight=True) for s in slots}
            conv = self.program(Input=x, Filter=w, outputs=["Output"])
            return conv.then("batch_norm", outputs=["Y"], is_test=True, **own).then("relu")
    """
    module = write_module(tmp_path, "block", source)
    assert cli(module, "--backend=onnxruntime", "--examples=4", cwd=tmp_path).returncode == 0
    assert results_in(tmp_path / "trt-ut-report")["ops"][0]["outcomes"]["pass"] == 4


def test_a_scan_of_graphs_joins_the_op_and_can_be_accepted(tmp_path):
    options = ("op=tanh", "size=2-3", "examples=8", "backend=faulty-op", "precision=fp32")
    command = [sys.executable, "-m", "pytest", "--trt-graphs", "--trt-report=report"]
    command += [f"--trt-{each}" for each in options]
    assert subprocess.run(command, cwd=tmp_path, env=environment()).returncode == 1
    (finding,) = (f for f in results_in(tmp_path / "report")["findings"] if "tanh" in f["op"])
    assert (finding["op"], finding["target"], finding["count"] > 1) == ("tanh", "graphs", True)
    cli("baseline", "accept", "report", finding["id"], cwd=tmp_path)
    cli(*(f"--{each}" for each in options if "size" not in each), cwd=tmp_path)
    (own,) = results_in(tmp_path / "trt-ut-report")["findings"]
    assert (own["op"], own["status"]) == ("tanh", "known")


def test_each_stored_bug_among_other_ops_reduces_to_its_op(executor, monkeypatch):
    monkeypatch.syspath_prepend(CASES.parents[2] / "benchmarks")
    from buried import buried

    cases = [load_case(path) for path in sorted(CASES.glob("onnxruntime/*.json"))]
    failing = [case for case in cases if executor.judge(case, "onnxruntime").failed]
    assert len(failing) >= 4
    for case in failing:
        verdict = executor.judge(buried(case, 12), "onnxruntime")
        assert verdict.failed
        assert reduced(executor, verdict, "onnxruntime").culprit.ops == [case.op.type]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size=9-2"], "give a number or a range"),
        (["--op=rleu"], "Nearest: relu"),
        (["--precision=int8"], "no int8 form"),
    ],
)
def test_wrong_options_are_named(tmp_path, arguments, message):
    done = cli("graphs", *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)
