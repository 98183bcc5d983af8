"""A workaround is printed only when the whole model has passed with it."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, chain, check_model, deployed, saved_with_feeds

from trt_ut import load_case
from trt_ut.backends.base import Change
from trt_ut.backends.paddle import workaround as legacy
from trt_ut.backends.paddle.pir.workaround import workaround

ROW = np.linspace(0.25, 1, 16, dtype=np.float32).reshape(2, 8)
UP, DOWN = ("scale", {"scale": 1e5}), ("scale", {"scale": 1e-5})


@pytest.fixture
def check(executor, tmp_path):
    def check(case, backend="faulty-half"):
        model = saved_with_feeds(case, tmp_path, executor)
        return check_model(*model, f"--backend={backend}", "--shrink-budget=0", cwd=tmp_path)

    return check


def test_the_printed_lines_mend_a_plain_script(check, tmp_path):
    _, results = check(load_case(CASES / "graphs" / "conv_bn_shared_filter.json"), "paddle-passes")
    lines = results["findings"][0]["culprit"]["workaround"]
    assert lines == "config.delete_pass('conv_bn_fuse_pass')"
    assert [deployed(each, "cpu", tmp_path).returncode for each in ("", lines)] == [1, 0]


def test_one_workaround_covers_every_fault_and_keeps_in_fp32_what_fails_in_half_alone(check):
    _, results = check(chain(ROW, ("tanh", {}), ("exp", {}), ("sin", {}), precision="fp16"))
    culprits = [f["culprit"] for top in results["findings"] for f in (top, *top["others"])]
    lines = "trt_config.disable_ops = ['pd_op.tanh']\ntrt_config.ops_run_float = ['pd_op.sin']"
    assert [each["workaround"] for each in culprits] == [lines] * 2


def test_a_workaround_that_fails_is_not_printed(check, tmp_path):
    done, results = check(chain(ROW, ("exp", {}), ("cos", {})))
    assert not results["findings"][0]["culprit"]["workaround"]
    page = (tmp_path / "trt-ut-report/index.html").read_text()
    for text in (done.stdout, page):
        assert "leaving 1 op (cos) to Paddle did not make the model pass" in text
        assert "disable_ops" not in text


def test_a_model_that_overflows_gets_a_small_set_of_ops(check, tmp_path):
    steps = ("exp", {}), UP, ("abs", {}), DOWN, ("sqrt", {})
    done, results = check(chain(ROW, *steps, precision="fp16"))
    lines = "trt_config.ops_run_float = ['pd_op.abs', 'pd_op.scale']"
    assert (done.returncode, results["findings"]) == (3, [])
    assert results["ops"][0]["workaround"].startswith(f"{lines}  # also 1 more")
    assert lines in done.stdout
    assert "ops_run_float" in (tmp_path / "trt-ut-report/index.html").read_text()


def test_paddle_3_is_given_the_names_that_the_ops_have_when_it_reads_its_settings():
    plain = load_case(CASES / "graphs" / "conv_bn_shared_filter.json")
    biased = load_case(CASES / "graphs" / "conv_add_row_bias.json")
    first = Change(outside=[0])
    (line,) = workaround(plain, first)
    assert line.startswith("trt_config.disable_ops = ['pd_op.conv2d']  # also 1 more of")
    assert "'pd_op.batch_norm_'" in workaround(plain, Change(outside=[1]))[0]
    assert "fused_conv2d_add_act" in workaround(biased, first)[0]
    assert "fused" not in workaround(replace(biased, usage="unfolded"), first)[0]


def test_paddle_collects_the_ranges_of_the_tensors_between_engines(executor, tmp_path):
    case = replace(chain(ROW, UP, DOWN), feeds=[{"x": ROW}, {"x": ROW[:1]}], profile=None)
    legacy._collect_ranges(executor.prepare(case).job, path := tmp_path / "ranges")
    assert '"t0" min_shape: 1 min_shape: 8 max_shape: 2' in " ".join(path.read_text().split())
