"""The reader and the evaluator on the networks of TensorRT's own ONNX parser."""

import pytest
from helpers import built_in, cli, results_in, start
from test_network import LATER_LAYERS

from trt_ut import Outcome

pytest.importorskip("tensorrt_rtx", reason="needs the rtx extra")

# Each with a kind of layer that the parser makes of it.
OPS = {
    "batch_norm": "SCALE", "bilinear_interp_v2": "RESIZE", "cast": "CAST", "clip": "ACTIVATION",
    "concat": "CONCATENATION", "conv2d": "CONVOLUTION", "conv3d": "CONVOLUTION",
    "cumsum": "CUMULATIVE", "einsum": "EINSUM", "erf": "UNARY", "flip": "SLICE",
    "grid_sampler": "GRID_SAMPLE", "instance_norm": "NORMALIZATION", "bmm": "MATRIX_MULTIPLY",
    "nearest_interp_v2": "RESIZE", "one_hot_v2": "ONE_HOT", "prelu": "PARAMETRIC_RELU",
    "reduce_sum": "REDUCE", "rnn": "LOOP_OUTPUT", "squeeze2": "SQUEEZE", "stack": "UNSQUEEZE",
    "top_k_v2": "TOPK", "transpose2": "SHUFFLE", "where": "SELECT", "gather_nd": "GATHER",
}  # fmt: skip


@pytest.fixture(scope="module")
def executor():
    with start("onnx-network", "onnxruntime") as executor:
        yield executor


def test_the_layers_that_no_engine_test_holds_are_held_here():
    assert set(OPS.values()) >= LATER_LAYERS


@pytest.mark.parametrize("op", OPS)
def test_a_network_gives_what_onnx_runtime_gives(executor, op):
    kinds, compared = set(), 0
    for candidate in built_in(op, precision=("fp32",)).candidates()._draw(0, range(30)):
        ours, theirs = (executor.judge(candidate.case, name) for name in executor.backends)
        network = ours.conversion.network
        if network and not network.refusal and theirs.outcome is Outcome.PASS:
            assert ours.outcome is Outcome.PASS, ours.detail
            kinds |= {layer.kind for layer in network.layers}
            compared += 1
        elif network and theirs.outcome is Outcome.MISMATCH:
            assert ours.outcome is not Outcome.PASS
    assert OPS[op] in kinds and compared >= 3


@pytest.mark.usefixtures("one_batch")
def test_a_scan_shows_a_bug_of_the_export_with_its_network_and_says_that_no_engine_ran(tmp_path):
    given = ["--op=cumsum", "--backend=onnx-network", "--screen=80", "--shrink-runs=10"]
    done = cli(*given, "--no-known-bugs", cwd=tmp_path)
    (op,), findings = map(results_in(tmp_path / "trt-ut-report").get, ("ops", "findings"))
    assert (done.returncode, op["engines"]) == (1, 0) and op["networks"] > 80  # for the triggers
    assert "No engine ran" in done.stdout
    assert any("CUMULATIVE" in each["network"] for each in findings)
    assert cli(*given, "--no-history", cwd=tmp_path).returncode == 0  # listed for onnxruntime
