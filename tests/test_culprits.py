"""What `model` names as being at fault: every faulty op, and no other."""

import importlib
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, ROOT, chain, check_model, start

from trt_ut import OpConfig, Outcome, load_case
from trt_ut.backends.paddle.pir.source import PACKAGE
from trt_ut.core.graph import results_at
from trt_ut.core.verdict import Verdict
from trt_ut.targets.alone import walk
from trt_ut.triage.reduce import Reducer

SOURCE = os.environ.get("PADDLE_SOURCE")
ROW = np.linspace(-1, 1, 80, dtype=np.float32).reshape(2, 40)
SMOOTH = [("sin", {}), ("scale", {"scale": 1.5, "bias": 0.25}), ("leaky_relu", {"alpha": 0.5})]


@pytest.fixture(scope="module")
def executor():
    with start("faulty-op") as running:
        yield running


@pytest.fixture
def check(executor, tmp_path):
    """Saves a case as a model and checks it. Gives the process and the findings."""

    def check(case, backend, *arguments):
        (folder := tmp_path / "net").mkdir()
        executor.prepare(case, magnitudes=False).job.model.write(folder)
        done, results = check_model(folder, "--backend", backend, *arguments, cwd=tmp_path)
        return done, results["findings"]

    return check


def shared_filter():
    """Forty ops, of which the 7th and the 32nd are convolutions with one filter."""
    case, ops = load_case(CASES / "graphs" / "conv_bn_shared_filter.json"), []
    conv, norm, _ = case.ops
    for index in range(40):
        before, after = f"t{index - 1}" if index else "x", f"t{index}"
        name, attrs = SMOOTH[index % 3]
        own = {6: conv, 7: norm, 31: conv}.get(index)
        op = own or OpConfig(name, {"X": ["x"]}, {"Out": ["y"]}, attrs)
        ops.append(op.renamed({op.input_names[0]: before, op.output_names[0]: after}))
    weights = {**case.weights, "w": np.random.default_rng(0).normal(0, 0.2, (3, 3, 3, 3))}
    weights["w"] = weights["w"].astype(np.float32)
    feed = {"x": np.ones((2, 3, 4, 4), np.float32)}
    return replace(case, ops=ops, outputs=["t39"], feeds=[feed], weights=weights, profile=None)


def test_a_pass_is_named_with_the_ops_that_it_needs_however_far_apart(check, tmp_path):
    done, (finding,) = check(shared_filter(), "paddle-passes", "--shrink-budget=0")
    culprit = finding["culprit"]
    assert (culprit["model"], culprit["passes"]) == ("net", ["conv_bn_fuse_pass"])
    assert culprit["ops"] == ["conv2d", "batch_norm", "conv2d"]
    assert [place["output"] for place in culprit["places"]] == ["t6", "t7", "t31"]
    line = "net: batch_norm at op 8, output t7"  # the feed is op 0
    assert line in done.stdout and line in (tmp_path / "trt-ut-report/summary.md").read_text()


def test_a_reduction_that_is_cut_short_gives_a_range_and_names_nothing(check):
    arguments = "--shrink-runs=8", "--shrink-budget=0"
    done, (finding,) = check(shared_filter(), "paddle-passes", *arguments)
    culprit = finding["culprit"]
    first, last = (place["index"] for place in culprit["span"])
    assert first <= 7 and 32 <= last < 40
    assert not any(culprit[key] for key in ("ops", "passes", "places", "workaround"))
    assert not any(node["at_fault"] for node in culprit["graph"])
    assert (done.returncode, finding["op"]) == (1, f"ops-{first}-to-{last}")
    assert "of 40 ops in net was cut short" in done.stdout


def named(finding):
    culprit = finding["culprit"]
    return sorted(place["output"] for place in (*culprit["places"], *culprit["alike"]))


def test_a_small_fault_cannot_hide_in_the_allowance_of_the_model(check, executor):
    steps = ("gelu", {"approximate": True}), ("gelu", {}), ("scale", {"bias": 1e4})
    case = chain(ROW, *SMOOTH, *steps)
    assert executor.judge(case, "faulty-op").outcome is Outcome.PASS
    done, (finding,) = check(case, "faulty-op", "--shrink-budget=0")
    assert (done.returncode, finding["op"], named(finding)) == (1, "gelu", ["t3"])
    assert "alone on traced inputs, 5 of 6 ops pass, 1 fails." in done.stdout


@pytest.mark.parametrize("backend", ["faulty-op", "faulty-slow-op"])
def test_every_faulty_op_is_named_and_no_healthy_namesake(check, backend):
    """The second tanh gets zeros, of which 1% more is right."""
    tanh, zeros = ("tanh", {}), ("scale", {"scale": 0.0})
    ones = ("scale", {"bias": 1.0})
    _, (finding,) = check(chain(ROW, tanh, zeros, tanh, ones, tanh), backend, "--shrink-budget=0")
    assert (named(finding), finding["culprit"]["without"]) == (["t0", "t4"], "pass")


def test_the_ops_alone_get_what_they_get_in_the_whole(executor):
    case = shared_filter()
    trace, steps = executor.trace(case), dict(walk(case, executor))
    assert [*steps] == [*range(40)]
    for index, prepared in steps.items():
        ((tensor,), (result,)) = results_at(case, index), prepared.expected[0].values()
        np.testing.assert_allclose(result, trace[tensor].arrays[0], 1e-5, 1e-6)


@pytest.mark.parametrize("before", [0, 6])
def test_the_quick_allowance_is_a_part_of_the_full_one(executor, before):
    rng = np.random.default_rng(0)
    x, w = (rng.normal(0, 1, shape).astype(np.float32) for shape in ((128, 128), (128, 8)))
    case = chain(x, *(SMOOTH * 2)[:before], ("matmul_v2", {}, {"Y": ["w"]}), weights={"w": w})
    quick, full = (executor.prepare(case, quick=each).magnitudes[0] for each in (True, False))
    (ratio,) = (quick[name] / full[name] for name in full)
    assert ratio.max() <= 1 and np.median(ratio) > 0.1


def planted(folder, file, right, wrong):
    package = shutil.copytree(os.path.join(SOURCE, PACKAGE), folder / "source" / PACKAGE)
    text = (package / file).read_text()
    (package / file).write_text(text.replace(right, wrong, 1))
    return f"--paddle-source={folder / 'source'}", "--shrink-budget=0"


def with_a_bias():
    """Paddle fuses the first addition into the convolution."""
    conv = load_case(CASES / "graphs" / "conv_bn_shared_filter.json")
    steps = [("elementwise_add", {"axis": -1}, {"Y": ["b"]}), ("relu", {})] * 2
    weights = {"w": conv.weights["w"], "b": np.float32([1, 2, 3]).reshape(1, 3, 1, 1)}
    case = chain(conv.feeds[0]["x"], ("relu", {}), *steps, weights=weights)
    return replace(case, ops=[conv.ops[0].renamed({"c1": "t0"}), *case.ops[1:]])


@pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")
def test_an_op_that_a_pass_keeps_from_its_faulty_converter_is_not_named(check, tmp_path):
    source = planted(tmp_path, "impls/math.py", "Operation.SUM", "Operation.SUB")
    _, (finding,) = check(with_a_bias(), "pir-network", *source)
    assert (named(finding), finding["source"]["function"]) == (["t3"], "add_converter")
    assert "could not be tried here" in finding["culprit"]["no_workaround"]


@pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")
def test_a_fault_that_needs_a_fusion_names_the_pass(check, tmp_path):
    source = planted(tmp_path, "converter_utils.py", "bias=bias", "bias=None")
    _, (finding,) = check(with_a_bias(), "pir-network", *source)
    assert (finding["op"], named(finding)) == ("conv2d_add_fuse_pass", ["t0", "t1"])
    assert finding["culprit"]["without"] == "pass"
    assert finding["culprit"]["workaround"].endswith("disable_passes = ['conv2d_add_fuse_pass']")


@pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")
def test_what_fails_only_once_a_pass_is_dropped_is_not_named(check, monkeypatch):
    """Unfolded, the bias of a fused convolution is no weight, and its converter fails."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("PLANTED", '[["constant_folding_pass", [1, 3, 1, 1], "reversed"]]')
    case = with_a_bias()
    reshape = OpConfig("reshape2", {"X": ["flat"]}, {"Out": ["b"]}, {"shape": [1, 3, 1, 1]})
    weights = {"w": case.weights["w"], "flat": case.weights["b"].ravel()}
    case = replace(case, ops=[reshape, *case.ops[:2]], outputs=["t1"], weights=weights)
    done, (finding,) = check(case, "planted", f"--paddle-source={SOURCE}", "--shrink-budget=0")
    assert (finding["op"], named(finding)) == ("constant_folding_pass", ["b", "t1"])
    assert "That is no finding" in done.stdout
    assert "conv2d_add_fuse_pass" in finding["culprit"]["workaround"]


@pytest.mark.parametrize(("engine", "found"), [("", [["t0"]]), ("forgiving", [])])
def test_an_op_whose_network_fails_is_named_if_its_engine_does(
    check, tmp_path, monkeypatch, engine, found
):
    screen = importlib.import_module("test_screen")  # which skips without the rtx extra
    (checkout := screen.Checkout(tmp_path)).edit(*screen.NEGATIVE_BIAS)
    monkeypatch.setenv("FAULTY_LOG", str(checkout.log))
    monkeypatch.setenv("FAULTY_ENGINE", engine)
    case = chain(ROW, ("scale", {"scale": 2.0, "bias": -1.0}))
    done, findings = check(case, "faulty-network", "--paddle-source=head", "--shrink-budget=0")
    assert [*map(named, findings)] == found
    assert ("0 of 1 ops pass, 1 fails" in done.stdout) == bool(found)


def test_an_op_that_fails_only_alone_is_not_blamed_for_what_it_needs_others_for(executor):
    """As an addition is, whose faulty converter a faulty fusion replaces."""

    def judge(case):
        outcomes = {"sin cos": Outcome.MISMATCH, "cos": Outcome.BUILD_ERROR}
        return Verdict(case, outcomes.get(" ".join(op.type for op in case.ops), Outcome.PASS))

    verdict = judge(chain(ROW, ("sin", {}), ("cos", {})))
    culprits = [
        Reducer(verdict, judge, executor.trace, (), 60).run(each_alone=each).culprit.ops
        for each in (False, True)
    ]
    assert culprits == [["sin", "cos"], ["cos"]]
