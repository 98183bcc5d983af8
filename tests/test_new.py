"""`new`: a starting op module."""

import json

import pytest
from helpers import cli, trt_ut
from trt_ut.test_cases.versions import PADDLE_2

needs_paddle_3 = pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")


@needs_paddle_3
def test_the_module_runs_within_the_ops_domain_and_is_never_overwritten(tmp_path):
    assert trt_ut("new", "pd_op.log2", "--into=mine", cwd=tmp_path).returncode == 0
    text = (file := tmp_path / "mine" / "test_pd_op_log2.py").read_text()
    assert "self.call(paddle.log2, x)" in text and "t.Values(low=0.0625)" in text
    done = cli("mutate", file, "--json", "--examples=10", "-j1", cwd=tmp_path)
    (result,) = json.loads(done.stdout)
    assert (result["cases"], result["invalid"]) == (10, [])
    file.write_text("mine")
    done = cli("new", "pd_op.log2", "--into=mine", cwd=tmp_path)
    assert done.returncode == 2 and "exists" in done.stderr and file.read_text() == "mine"


@needs_paddle_3
@pytest.mark.parametrize(
    ("op", "said", "written"),
    [
        ("pd_op.gather", "no value could be guessed for index of paddle.gather", True),
        ("pd_op.share_data", "no public function makes", True),
        ("pd_op.sofmax", "Nearest: pd_op.softmax", False),
        ("pd_op.print", "is refused", False),
        ("reduce_sum", "such as pd_op.sum", False),
    ],
)
def test_what_cannot_be_guessed_is_said(tmp_path, op, said, written):
    done = cli("new", op, cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr
    assert any(tmp_path.iterdir()) == written


@pytest.mark.skipif(not PADDLE_2, reason="needs Paddle 2")
def test_paddle_2_is_too_old(tmp_path):
    done = cli("new", "pd_op.log2", cwd=tmp_path)
    assert done.returncode == 3 and "needs Paddle 3" in done.stderr
