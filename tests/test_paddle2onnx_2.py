"""The ONNX routes with Paddle2ONNX 2. Without it the file is skipped, and alone it then exits 5."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CASES, ROOT, chain, cli, results_in, start, unary_case

from trt_ut import load_case
from trt_ut.backends.onnx.export import takes_pir
from trt_ut.bugs.entry import Source
from trt_ut.bugs.store import read_store

if not takes_pir():
    pytest.skip("needs Paddle2ONNX 2: tox -e onnx2", allow_module_level=True)

ORT = "--backend=onnxruntime"
STORE = ROOT / "known_bugs" / "paddle2onnx-2.1"


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime", "onnx-network") as running:
        yield running


@pytest.mark.parametrize("backend", ["onnxruntime", "onnx-network"])
def test_legacy_and_pir_cases_pass_with_and_without_weights(executor, backend):
    weights = {"w": np.array([3, 4], np.float32)}
    weighted = chain([1, -2], ("relu", {}), ("elementwise_sub", {}, {"Y": ["w"]}), weights=weights)
    weighted.outputs.append("t0")  # the export renames both, so only their order tells them apart
    pir = load_case(CASES.parent / "format-2" / "pir_reshape.json")
    for case in (unary_case("relu", [1, -2]), weighted, pir):
        verdict = executor.judge(case, backend)
        assert verdict.outcome == "pass", verdict.detail


def test_a_refusal_and_an_error_give_their_cause_and_cost_no_worker(executor):
    executor.info("onnxruntime")
    before = executor.pool("onnxruntime").pids()
    refused = executor.judge(unary_case("celu", [1, -2]), "onnxruntime")
    assert (refused.outcome, "unsupported operators" in refused.detail) == ("declined", True)
    failed = executor.judge(unary_case("transpose", [[1, 2]], axis=[1, 0]), "onnxruntime")
    assert (failed.outcome, "Input x not found" in failed.detail) == ("build-error", True)
    assert executor.judge(unary_case("relu", [1, -2]), "onnxruntime").outcome == "pass"
    assert executor.pool("onnxruntime").pids() == before


@pytest.mark.parametrize("name", ["encoder", "encoder_pir"])
def test_a_saved_model_is_checked_by_default_on_onnxruntime(tmp_path, name):
    model = CASES.parent / "models" / name
    done = cli("model", model, "--shape=ids=2,20", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    results = results_in(tmp_path / "trt-ut-report")
    assert (results["backends"], results["versions"]["paddle2onnx"][0]) == (["onnxruntime"], "2")


def test_a_scan_takes_this_releases_own_bugs(tmp_path):
    ops = "--op=leaky_relu", "--op=pd_op.linear_interp", "--examples=5"
    done = cli(*ops, ORT, "-j1", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    named = {each["bug"] for each in results_in(tmp_path / "trt-ut-report")["findings"]}
    assert named == {"double-attribute", "double-scale"}


@pytest.mark.parametrize("op", ["leaky_relu", "pd_op.leaky_relu"])
def test_a_finding_is_named_and_its_script_fails_without_trt_ut(tmp_path, op):
    entries = read_store(STORE / "double-attribute", Source.LISTED)
    entry = next(each for each in entries if (each.op, each.signature.kind) == (op, "finite"))
    assert cli("reduce", entry.path, ORT, "--report=out", cwd=tmp_path).returncode
    (finding,) = results_in(tmp_path / "out")["findings"]
    assert finding["bug"] == "double-attribute"
    hidden = "import runpy, sys; sys.modules['trt_ut'] = None; runpy.run_path(sys.argv[1])"
    script = Path(tmp_path, "out", finding["reproducer"])
    done = subprocess.run([sys.executable, "-c", hidden, script], capture_output=True, text=True)
    assert (done.returncode, "has wrong values" in done.stderr) == (1, True), done.stderr
