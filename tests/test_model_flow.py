"""Models with control flow. tests/data/models/flow/make.py has their Python."""

import numpy as np
import pytest
from helpers import CASES, cli, environment, results_in
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut import UsageError
from trt_ut.core.saved import model_files
from trt_ut.core.validate import validate
from trt_ut.generate.model_inputs import model_case
from trt_ut.generate.model_parts import parts_of

FLOW = CASES.parent / "models" / "flow"
NEW = pytest.param("new", marks=pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3"))
both_forms = pytest.mark.parametrize("form", [NEW, "old"])
BACKENDS = {"new": "--backend=faulty-pir", "old": "--backend=onnxruntime"}


def followed(executor, form, name, feeds=None):
    model = executor.read_model(model_files(FLOW / form / name))
    feeds = feeds or model_case(model, [], [], 0).feeds
    return model, executor.follow(model, feeds, pir=form == "new")


@both_forms
def test_a_loop_gives_what_its_python_does_and_its_blocks_become_cases(executor, form):
    x, *expected = np.load(FLOW / form / "loop.npz").values()
    model, (outputs, visits) = followed(executor, form, "loop", [{"x": x}])
    for ours, theirs in zip(outputs[0].values(), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    parts = parts_of(model.flow, model.fixed_weights)
    (around,), (body,), (branch,) = (part.cases(visits, "fp32") for part in parts)
    for case in (around, body, branch):
        validate(case)
    steps = [a.item() for feed in body.feeds for a in feed.values() if a.dtype == np.int32]
    assert steps == [0, 1, 8]
    assert sorted(a.shape for a in body.weights.values()) == [(4,), (4, 4)]
    assert "softmax" in [op.plain_type for op in branch.ops]


@both_forms
def test_a_branch_that_no_feed_takes_is_no_pass(tmp_path, form):
    command = "model", FLOW / form / "branch", BACKENDS[form], "-j1"
    done = cli(*command, cwd=tmp_path)
    missed = {"new": "the true branch of op 13", "old": "block 1"}[form]
    assert done.returncode == 3
    assert done.stdout.splitlines()[-1].startswith("Not all was judged: nothing new in 2 cases; ")
    assert results_in(tmp_path / "trt-ut-report")["ops"][0]["unjudged"] == [missed]
    for text in (done.stdout, (tmp_path / "trt-ut-report/index.html").read_text()):
        assert f"no feed reached these, so they are not judged: {missed} (" in text
        assert "whose own conversion is not judged" in text
    done = cli(*command, "--shape=x=1:2:3,4", cwd=tmp_path)
    assert (done.returncode, "Passed: nothing new in 3 cases (" in done.stdout) == (0, True)


@pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
def test_a_fault_in_a_branch_in_a_loop_is_named_at_its_place(tmp_path):
    command = "model", FLOW / "new/loop", "--backend=faulty-pir", "--shrink-budget=0"
    done = cli(*command, cwd=tmp_path, env=environment(FAULTY_SWAPS="0"))
    (finding,) = results_in(tmp_path / "trt-ut-report")["findings"]
    assert (done.returncode, finding["op"]) == (1, "pd_op.softmax")
    assert "op 0 in the true branch of op 18 in the body of op 15, output %36" in done.stdout
    assert "the rest of the model" not in done.stdout


@both_forms
def test_a_loop_that_never_ends_is_stopped(executor, form):
    with pytest.raises(UsageError, match="still looping after 10,000 turns"):
        followed(executor, form, "endless")


@both_forms
def test_an_unsafe_op_is_refused_in_a_block_that_never_runs(executor, form):
    with pytest.raises(UsageError, match=r"print'.* is refused: it can reach files"):
        followed(executor, form, "printing")
