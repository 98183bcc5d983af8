"""Which tensors the plot by depth measures."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import cli, results_in, start

from trt_ut import Case, OpConfig
from trt_ut.core.case import ShapeRange
from trt_ut.targets.depths import points_of

X = np.linspace(-1, 1, 80, dtype=np.float32).reshape(2, 40)


def program(text, outputs="y", x=X, **weights):
    """Each step is a result, an op and what it reads."""
    ops = [
        OpConfig(op, dict(zip("XY", ([name] for name in reads), strict=False)), {"Out": [result]})
        for result, op, *reads in map(str.split, text.split(";"))
    ]
    profile = {"x": ShapeRange(x.shape, x.shape, x.shape)}
    return Case(ops, outputs.split(), [{"x": x}], weights, "fp32", profile)


@pytest.mark.parametrize(
    ("text", "outputs", "expected"),
    [
        ("a sin x; b exp w; c exp b; d exp c; y add a d", "y", "a y"),  # of no input
        ("a sin x; b shape a; c exp b; d exp c; e sin a; y add e d", "y", "a e y"),  # of a size
        ("a sin x; b exp a; c sin a; d sin c; y sin d", "b y", "a c d y"),  # another output's
        ("a sin x; b exp a; c exp b; d add a c; e sin d; y sin e", "y", "a d e y"),  # a residual
        ("a sin x; b sin a; c sin b; d sin c; y add x d", "y", "a b c d y"),  # a skip round all
        ("a sin x; y exp w", "y", ""),
        ("a sin x", "x", ""),
    ],
)
def test_only_the_trunk_is_measured(text, outputs, expected):
    assert [t.name for t in points_of(program(text, outputs, w=X))] == expected.split()


def test_a_mask_of_the_ids_is_no_branch_around_the_layers():
    text = "m cast x; a lookup x; b sin a; c add b m; d sin c; e sin d; y sin e"
    points = points_of(program(text, x=X.astype(np.int64)))
    assert [t.name for t in points] == ["a", "b", "c", "d", "e", "y"]


def test_a_long_model_gets_eight_points_that_end_at_its_output():
    steps = [f"t{n + 1} sin {f't{n}' if n else 'x'}" for n in range(80)]
    points = points_of(program(";".join(steps), "t80"))
    assert [t.writer + 1 for t in points] == pytest.approx(range(10, 81, 10), abs=1)
    assert points[-1].name == "t80"


def test_a_constant_that_half_spoils_makes_no_jump(tmp_path, monkeypatch):
    """`d` is a difference of two close constants, so it is all rounding, and tiny beside `b`."""
    text = "a sin x; b tanh a; c sin w; d elementwise_sub w c; e elementwise_add b d; y tanh e"
    case = program(text, w=np.full(40, 2**-5, np.float32))
    with start() as executor:
        executor.prepare(replace(case, graph=True)).job.model.write(tmp_path)
    done = cli("model", tmp_path, "--backend=onnxruntime", "--precision=fp16", cwd=tmp_path)
    assert done.returncode == 0
    depths = results_in(tmp_path / "trt-ut-report")["ops"][0]["depths"]
    assert [each["ops"] for each in depths] == [1, 2, 5, 6]
    assert all(1e-5 < each["error"] < 2e-3 for each in depths)
    monkeypatch.setattr("trt_ut.engine.judge.Judge.builds", False)  # as on pir-network
    done = cli("model", tmp_path, "--backend=onnxruntime", "--precision=fp16", cwd=tmp_path)
    assert (done.returncode, results_in(tmp_path / "trt-ut-report")["ops"][0]["depths"]) == (0, [])
