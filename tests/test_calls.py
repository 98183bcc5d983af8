"""Op modules in Paddle's public API, and the names of PIR ops."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import built_in, cli, environment, results_in, start, trt_ut, unary_case, write_module
from trt_ut.test_cases.versions import PADDLE_2

import trt_ut as t
from trt_ut.authoring.installed import is_paddle_3
from trt_ut.authoring.loading import suite_modules
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.options import Options
from trt_ut.core.pir import as_legacy, is_pir
from trt_ut.targets.choose import chosen_ops
from trt_ut.targets.names import meanings
from trt_ut.targets.op_module import OpTarget

needs_paddle_3 = pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
PIR, ORT = "--backend=faulty-pir", "--backend=onnxruntime"
SOFTMAX = """
    class TestIt(t.TrtLayerAutoScanTest):
        op = "pd_op.softmax"
        def sample_program(self, draw):
            x = draw(t.tensors(rank=(2, 4), dtypes="float32"))
            return self.call(t.paddle.nn.functional.softmax, x, axis=draw.axis(x.rank))
"""


def cases(op, program, size=40, **options):
    test = type("Mine", (t.TrtLayerAutoScanTest,), {"op": op, "sample_program": program})
    drawn = OpTarget(test, Options(**options)).candidates().unranked(size=size)
    return [each.case for each in drawn]


@pytest.fixture(scope="module")
def reference():
    with start() as executor:
        yield executor


@needs_paddle_3
def test_a_case_holds_the_ops_of_the_call_and_outlasts_its_file(reference):
    def program(test, draw):
        rows, columns = draw(t.dims()), draw(t.dims())
        x, w = t.TensorConfig((rows, columns)), t.TensorConfig((2, columns), weight=True)

        def joined(parts, shift, unused):
            return t.paddle.roll(t.paddle.concat(parts), shift, 1).abs()

        return test.call(joined, [x, w, x], shift=columns + 1, unused=t.TensorConfig((1,)))

    drawn = cases("pd_op.roll", program)
    assert {case.input_shapes["parts"][0] < 0 for case in drawn} == {True, False}
    for case in (parse_case(dump_case(each)) for each in drawn):
        assert [op.type for op in case.ops] == ["pd_op.concat", "pd_op.roll", "pd_op.abs"]
        (w,), (shift,) = case.weights.values(), case.attrs["shifts"]
        assert shift == w.shape[1] + 1 and list(case.feeds[0]) == ["parts"]
        for feed, expected in zip(case.feeds, reference.prepare(case).expected, strict=True):
            whole = np.concatenate([feed["parts"], w, feed["parts"]])
            assert np.array_equal(expected["out"], abs(np.roll(whole, shift, 1)))


@needs_paddle_3
@pytest.mark.parametrize("other", ["float32", "float64"])
@pytest.mark.parametrize("cast", [False, True])
def test_half_reaches_what_follows_a_half_input_and_nothing_else(reference, other, cast):
    def both(x):
        y = t.paddle.erf(x) if cast and other == "float64" else t.paddle.cumsum(t.paddle.erf(x))
        return y, t.paddle.erf(x).astype(other) if cast else t.paddle.ones_like(y, other)

    drawn = cases("pd_op.erf", lambda s, draw: s.call(both, draw(t.tensors(2, "float32"))), 80)
    half = [case for case in drawn if case.feeds[0]["x"].dtype == np.float16]
    case = next(case for case in half if len(case.outputs) == 2)
    assert list(reference.prepare(case).job.output_dtypes.values()) == ["float16", other]


@needs_paddle_3
def test_an_output_has_the_dtype_that_paddle_computes_and_not_the_one_it_infers(reference):
    (case, *_) = cases("pd_op.log2", lambda s, _: s.call(t.paddle.log2, t.constant([1, 8])), 3)
    assert reference.prepare(case).job.output_dtypes == {"out": "float32"}


@needs_paddle_3
def test_one_pir_op_has_the_allowance_of_its_legacy_form(reference):
    def program(test, draw):
        return test.call(t.paddle.sum, t.TensorConfig((3, 50)), axis=1)

    (case, *_) = cases("pd_op.sum", program, precision=("fp32",))
    legacy = unary_case("reduce_sum", *(feed["x"] for feed in case.feeds), dim=[1])
    own, others = (reference.prepare(each).magnitudes for each in (case, legacy))
    assert np.allclose([each["out"] for each in own], [each["y"] for each in others])


@needs_paddle_3
def test_a_failure_is_shrunk_gets_a_trigger_and_replays(tmp_path):
    module, faulty = write_module(tmp_path, "mine", SOFTMAX), environment(FAULTY_SWAPS="1")
    done = cli(module, PIR, "--examples=12", "-j1", cwd=tmp_path, env=faulty)
    (finding,) = results_in(tmp_path / "trt-ut-report")["findings"]
    assert done.returncode == 1 and "axis" in finding["trigger"]["statement"]
    case = t.load_case(tmp_path / "trt-ut-report" / finding["case"])
    assert case.op.type == "pd_op.softmax" and case.feeds[0]["x"].size <= 2
    assert cli("replay", "trt-ut-report", PIR, cwd=tmp_path).returncode == 0


@needs_paddle_3
def test_graphs_are_made_of_such_modules_and_reduced(tmp_path):
    module, faulty = write_module(tmp_path, "mine", SOFTMAX), environment(FAULTY_SWAPS="1")
    done = cli("graphs", module, PIR, "--examples=4", "--size=3-4", "-j1", cwd=tmp_path, env=faulty)
    assert done.returncode == 1 and "pd_op.softmax alone; reduced from" in done.stdout
    done = cli("graphs", "--op=relu", "--op=pd_op.index_put", cwd=tmp_path)
    assert done.returncode == 2 and "not both" in done.stderr


@pytest.mark.parametrize("op", [*filter(is_pir, suite_modules())])
def test_a_built_in_module_is_valid_and_sharp_or_says_that_it_needs_paddle_3(tmp_path, op):
    done = cli("mutate", suite_modules()[op], "--json", "-j1", cwd=tmp_path)
    if PADDLE_2:
        assert done.returncode == 3 and "needs Paddle 3" in done.stderr
    else:
        (result,) = json.loads(done.stdout)
        assert result["caught"] and not (result["missed"] or result["invalid"])


@needs_paddle_3
@pytest.mark.parametrize(
    ("op", "program", "said"),
    [
        ("pd_op.roll", lambda s, x: s.call(t.paddle.roll, x, shift=1), "Did you mean 'shifts'"),
        ("pd_op.roll", lambda s, x: s.call(t.paddle.abs, x), "from pd_op.abs, and not from"),
        ("pd_op.flip", lambda s, x: s.call(t.paddle.flip, x, 7), r"calls.py:\d+: with x float"),
        ("pd_op.abs", lambda s, x: s.call(x), "takes a function first"),
        ("pd_op.abs", lambda s, x: s.program(X=x), "use self.call"),
        ("pd_op.abs", lambda s, x: s.call(t.paddle.abs, x).then("relu"), "for several PIR ops"),
        ("abs", lambda s, x: s.call(t.paddle.abs, x), "such as 'pd_op.abs'"),
    ],
)
def test_a_mistake_in_a_call_is_named(op, program, said):
    with pytest.raises(t.UsageError, match=said):
        cases(op, lambda test, draw: program(test, draw(t.tensors(2))))


@needs_paddle_3
def test_a_call_that_kills_paddle_is_named_and_the_finished_ops_are_kept(tmp_path):
    unbind = SOFTMAX.replace("nn.functional.softmax", "unbind").replace("softmax", "unbind")
    paths = write_module(tmp_path, "first", SOFTMAX), write_module(tmp_path, "mine", unbind)
    done = trt_ut(*paths, PIR, "--examples=2", "--report=.", "-j1", cwd=tmp_path)
    assert done.returncode == 2 and "test_mine.py:7: with input float" in done.stderr
    assert "Paddle dies of SIGABRT" in done.stderr
    assert [op["op"] for op in results_in(tmp_path)["ops"]] == ["pd_op.softmax"]


def test_a_backend_without_pir_skips_such_a_module_and_paddle_stays_unimported(tmp_path):
    script = f"""import sys
from trt_ut.cli.main import main
main(["list"])
code = main(["--op=relu", "--op=pd_op.shape64", "{ORT}", "--examples=1", "-j1"])
print(code, "paddle" in sys.modules)"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert "pd_op.shape64: no case was judged: onnxruntime takes no PIR" in done.stdout
    assert done.stdout.splitlines()[-1] == "0 False"


def test_a_module_that_imports_paddle_leaves_sigterm_to_the_scan(tmp_path):
    source = "import os, paddle, time\ndef stop(): os.kill(os.getpid(), {}); time.sleep(9)\n"
    source += "class TestIt(t.TrtLayerAutoScanTest):\n op = 'relu'\n def __init__(self): stop()"
    module = write_module(tmp_path, "mine", source.format(int(signal.SIGTERM)))
    assert trt_ut("sample", module, cwd=tmp_path).returncode == 130


@pytest.mark.parametrize(("package", "newer"), [("_typing", True), ("base", False)])
def test_a_source_build_is_told_by_its_files(tmp_path, monkeypatch, package, newer):
    (tmp_path / "paddle" / package).mkdir(parents=True)
    (tmp_path / "paddle" / "__init__.py").write_text("__version__ = '0.0.0'")
    monkeypatch.delitem(sys.modules, "paddle", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    assert is_paddle_3() is newer


@pytest.mark.parametrize(
    ("name", "backends", "ops", "said"),
    [
        ("pd_op.sum", "onnxruntime", "reduce_sum", ""),
        ("pd_op.batch_norm_", "pir-network", "batch_norm", ""),
        ("pd_op.batch_norm", "pir-network", "pd_op.batch_norm", ""),
        ("pd_op.add_n", "pir-network", "sum", ""),
        ("pd_op.shape64", "pir-network", "pd_op.shape64", ""),
        ("sum", "pir-network", "reduce_sum", "is taken as pd_op.sum."),
        ("sum", "onnxruntime", "sum", "the legacy op. For PIR's, give --op pd_op.sum."),
        ("sum", "onnxruntime pir-network", "reduce_sum sum", "both as the legacy op and as"),
        ("matmul", "pir-trt", "matmul matmul_v2 mul", "is taken as pd_op.matmul."),
        ("add", "paddle-trt", "elementwise_add", "is taken as pd_op.add."),
        ("reduce_sum", "pir-network", "reduce_sum", ""),
        ("roll", "pir-network", "roll", ""),
        ("index_*", "paddle-trt", "index_select pd_op.index_put", ""),
    ],
)
def test_a_name_is_taken_in_the_backends_dialect(name, backends, ops, said):
    options = Options(op=(name,), backend=tuple(backends.split()))
    assert chosen_ops(suite_modules(), options) == ops.split()
    sentence = "".join(meanings(ops.split(), options))
    assert said in sentence and bool(sentence) == bool(said)


def test_the_run_says_how_it_took_a_name_and_an_unknown_one_gets_the_nearest(tmp_path):
    done = cli("--op=add", ORT, "--examples=1", "--skip-known-bugs", "-j1", cwd=tmp_path)
    assert "--op add is taken as pd_op.add." in done.stdout
    with pytest.raises(t.UsageError, match=r"Nearest: pd_op.softmax.* new pd_op.sofmax"):
        built_in("pd_op.sofmax")


@needs_paddle_3
def test_the_oracle_knows_a_pir_op_by_its_legacy_name():
    (first, *_) = built_in("pd_op.shape64").candidates().unranked(size=2)
    assert as_legacy(first.case.op).type == "shape"
