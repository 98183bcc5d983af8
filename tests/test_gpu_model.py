"""`model` on real TensorRT, and the lines of configuration that it prints."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
from buried import buried
from helpers import (
    CASES,
    ROOT,
    chain,
    check_model,
    deployed,
    saved_with_feeds,
    start,
    trt_ut,
)
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut import OpConfig, load_case

pytestmark = pytest.mark.gpu
SOURCE = os.environ.get("PADDLE_SOURCE")


def case_named(name):
    """A case of the tests, or the pinned case of a listed bug."""
    (path,) = [*CASES.glob(f"*/{name}.json"), *ROOT.glob(f"known_bugs/paddle-2.6/*/{name}.json")]
    return load_case(path)


def check(case, folder, *arguments):
    with start() as executor:
        model = saved_with_feeds(case, folder, executor)
    done, results = check_model(*model, "--shrink-budget=0", *arguments, cwd=folder, command=trt_ut)
    print(done.stdout)
    return results


def lacks_kernels(results):
    return any("kernels do not work" in note for note in results["notes"])


def assert_mends(lines, precision, folder):
    """Returns the ops of the optimized program."""
    assert deployed("", precision, folder).returncode != 0
    done = deployed(lines, precision, folder)
    assert done.returncode == 0, done.stderr[-2000:]
    return set(json.loads(done.stdout.splitlines()[-1])) - {"feed", "fetch"}


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("cumsum_reverse", "mismatch"),
        ("clip_int32", "crash"),
        ("roll_negative_axis", "build-error"),
    ],
)
def test_a_planted_bug_is_named_and_its_op_is_left_to_paddle_if_that_has_kernels(
    tmp_path, name, outcome
):
    case = load_case(CASES / "paddle-trt" / f"{name}.json")
    results = check(buried(case, 30), tmp_path, "--backend=paddle-trt")
    (finding,) = results["findings"]
    culprit = finding["culprit"]
    assert (finding["op"], finding["outcome"]) == (case.op.type, outcome)
    assert finding["cause"] and culprit["without"] == "pass"
    if lacks_kernels(results):
        assert not culprit["workaround"]
        assert f"be tried here: {case.op.type} runs outside the engine" in culprit["no_workaround"]
    else:
        ops = assert_mends(culprit["workaround"], case.precision, tmp_path)
        assert ops == {"tensorrt_engine", case.op.type}


@pytest.mark.parametrize(
    ("name", "at_fault"),
    [
        ("conv_add_row_bias", "conv_elementwise_add_fuse_pass"),
        ("conv_bn_shared_filter", "conv_bn_fuse_pass"),
        ("two_casts_shared_middle", "identity_op_clean_pass"),
        ("conv_bn_fuse_pass-shared-variance", "conv_bn_fuse_pass"),
        ("conv_elementwise_add_fuse_pass-one-bias", "conv_elementwise_add_fuse_pass"),
        ("shuffle_channel_detect_pass-last-shape", "shuffle_channel_detect_pass"),
    ],
)
def test_the_workaround_for_a_pass_mends_a_plain_script(tmp_path, name, at_fault):
    case = case_named(name)
    (finding,) = check(case, tmp_path, "--backend=paddle-trt")["findings"]
    assert at_fault in finding["culprit"]["workaround"]
    assert assert_mends(finding["culprit"]["workaround"], case.precision, tmp_path)


@pytest.mark.parametrize(
    ("name", "tried"),
    [
        ("layer_norm_after_reshape", "dropping split_layernorm_to_math_ops_pass"),
        ("folded_scalar_rank", "leaving 1 op (concat) to Paddle"),
    ],
)
def test_a_workaround_that_needs_paddles_kernels_is_given_if_they_work(tmp_path, name, tried):
    case = case_named(name)
    results = check(case, tmp_path, "--backend=paddle-trt")
    (finding,) = results["findings"]
    culprit = finding["culprit"]
    if lacks_kernels(results):
        assert not culprit["workaround"]
        assert culprit["no_workaround"].startswith(f"{tried} could not be tried here")
        assert "kernels do not work" in culprit["no_workaround"]
    else:
        assert assert_mends(culprit["workaround"], case.precision, tmp_path)


def test_a_pass_that_the_model_cannot_do_without_gives_no_workaround(tmp_path):
    """The convolution needs the pass, which moves the bias to NCHW even outside the engine."""
    (finding,) = check(case_named("nhwc_conv_bias"), tmp_path, "--backend=paddle-trt")["findings"]
    assert "moves an elementwise_add to NCHW" in finding["cause"]
    assert not finding["culprit"]["workaround"]
    assert "Paddle collected no shape range" in finding["culprit"]["no_workaround"]


def overflowing():
    """The first convolution gives about 100,000, and the second makes that small again."""
    rng = np.random.default_rng(0)
    x = rng.normal(0, 8, (1, 64, 32, 32)).astype(np.float32)
    weights = {
        name: rng.normal(0, size, (64, 64, 3, 3)).astype(np.float32)
        for name, size in (("up", 500), ("down", 1e-3))
    }
    attrs = {"strides": [1, 1], "paddings": [1, 1], "dilations": [1, 1], "groups": 1}
    ops = [
        OpConfig("conv2d", {"Input": [read], "Filter": [name]}, {"Output": [written]}, attrs)
        for read, name, written in (("x", "up", "large"), ("large", "down", "t0"))
    ]
    case = chain(x, ("relu", {}), weights=weights, precision="fp16")
    return replace(case, ops=ops)


def test_a_model_that_overflows_passes_with_its_ops_in_fp32(tmp_path):
    (op,) = check(overflowing(), tmp_path, "--backend=paddle-trt")["ops"]
    assert "disable_tensorrt_half_ops" in op["workaround"]
    assert assert_mends(op["workaround"], "fp16", tmp_path) == {"tensorrt_engine"}


@pytest.mark.skipif(PADDLE_2 or not SOURCE, reason="needs Paddle 3, and PADDLE_SOURCE, its source")
def test_paddle_3_is_told_which_ops_to_run_in_float(tmp_path):
    (op,) = check(overflowing(), tmp_path, "--backend=pir-trt", f"--paddle-source={SOURCE}")["ops"]
    assert op["workaround"] == "trt_config.ops_run_float = ['pd_op.conv2d']"
