"""What `model` names as being at fault: every faulty op, and no other."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, cli, results_in, start

from trt_ut import OpConfig, load_case

SMOOTH = [("sin", {}), ("scale", {"scale": 1.5, "bias": 0.25}), ("leaky_relu", {"alpha": 0.5})]


@pytest.fixture(scope="module")
def executor():
    with start() as running:
        yield running


@pytest.fixture
def check(executor, tmp_path):
    """Saves a case as a model and checks it. Gives the process and the findings."""

    def check(case, backend, *arguments):
        (folder := tmp_path / "net").mkdir()
        executor.prepare(case, magnitudes=False).job.model.write(folder)
        done = cli("model", folder, "--backend", backend, *arguments, cwd=tmp_path)
        return done, results_in(tmp_path / "trt-ut-report")["findings"]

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
