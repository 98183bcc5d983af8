"""Paddle 3's route, as far as it goes without a GPU."""

import json
import pickle
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import built_in, chain, cli, start, unary_case, write_module
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut import Case, OpConfig, Outcome, UsageError
from trt_ut.authoring.loading import suite_classes, suite_modules
from trt_ut.backends.gpus import visible_gpus
from trt_ut.backends.paddle.pir.engine import at_the_edge
from trt_ut.backends.paddle.pir.marker import MARKER
from trt_ut.backends.paddle.pir.reach import ConverterReach
from trt_ut.backends.paddle.pir.source import PACKAGE, digest
from trt_ut.backends.registry import automatic_backends
from trt_ut.backends.timing import SharedFile
from trt_ut.core.options import Options
from trt_ut.core.pir import is_pir, pir_ops
from trt_ut.core.results import Converter, Results
from trt_ut.engine.setup import settled
from trt_ut.generate.choices import Tape, play
from trt_ut.report.html import render_html
from trt_ut.report.merge import add_converters
from trt_ut.targets.changed import change_of, changed_since
from trt_ut.targets.converters import gaps

needs_paddle_3 = pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3's translator")
HELPERS = """\
def axis_of(op):
    return op["axis"]


def positive_axis(op):
    return axis_of(op) % 4
"""
CONVERTERS = """\
class registry:
    register = lambda *names: lambda function: function


@registry.register("pd_op.roll")
@registry.register("pd_op.argmax")
def moving(op):
    if op:
        return positive_axis(op)
    return 0


@registry.register("pd_op.add")
def adding(op):
    return 1


@registry.register("pd_op.unheard_of")
def other(op):
    return 2
"""
UNHEARD_OF = "class TestIt(t.TrtLayerAutoScanTest): op = 'pd_op.unheard_of'"


@pytest.fixture
def source(tmp_path):
    files = {
        PACKAGE / "converter_utils.py": HELPERS,
        PACKAGE / "impls/math.py": CONVERTERS,
        PACKAGE / "converter.py": "",
        MARKER: "DEFINE_GENERAL_PATTERN(Add,\n paddle::dialect::Add_Op) <paddle::dialect::RollOp>",
    }
    for name, text in files.items():
        (tmp_path / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "src" / name).write_text(text)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run([*git, *command], cwd=tmp_path / "src", check=True)
    return tmp_path / "src"


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def native():
    with start("pir-native") as executor:
        yield executor


@needs_paddle_3
def test_every_op_translates_under_its_listed_name_and_runs_natively(native):
    failing = {}
    for op in (test.op for _, test in suite_classes() if not (test.pattern or is_pir(test.op))):
        candidates = built_in(op, precision=("fp32",)).candidates()
        tapes = [Tape(), *(candidates._tape(0, place) for place in range(6))]
        for _, case in play(candidates.build, tapes):
            if (verdict := native.judge(case, "pir-native")).outcome is Outcome.PASS:
                break
        else:
            failing[op] = verdict.detail
    untranslated = {op for op in suite_modules() if not pir_ops(op)}
    assert len(untranslated) == 5
    assert "translation to PIR changes the values" in failing.pop("dequantize_linear")
    assert set(failing) == untranslated, failing


@needs_paddle_3
def test_a_half_between_two_casts_is_no_fault_of_the_translator(native):
    casts = [("cast", {"in_dtype": a, "out_dtype": b}) for a, b in ((5, 4), (4, 5))]
    assert native.judge(chain([0.3, 2.0], *casts), "pir-native").outcome is Outcome.PASS


@needs_paddle_3
@pytest.mark.parametrize(("repeats", "holder"), [([2, 3], "pd_op.feed"), ([2], "builtin.combine")])
def test_a_tensor_of_several_sizes_is_an_operand_as_it_is(native, repeats, holder):
    tile = OpConfig("tile", {"X": ["x"], "RepeatTimes": ["n"]}, {"Out": ["y"]}, {})
    case = Case([tile], ["y"], [{"x": np.float32([[1, 2]]), "n": np.int32(repeats)}])
    assert native.judge(case, "pir-native").outcome is Outcome.PASS
    script = """import pickle, sys
from trt_ut.backends.paddle.pir.translation import Translation
translation = Translation(pickle.load(sys.stdin.buffer), single=False)
print(translation.body[-1].operand_source(1).get_defining_op().name())"""
    job = pickle.dumps(native.prepare(case).job)
    done = subprocess.run([sys.executable, "-c", script], input=job, capture_output=True)
    assert done.stdout.decode().strip() == holder, done.stderr


@needs_paddle_3
def test_a_fault_of_the_translator_is_named_as_such(native):
    case = unary_case("one_hot_v2", np.array([1, 0], np.int32), depth=2, dtype=3)
    verdict = native.judge(case, "pir-native")
    assert verdict.outcome is Outcome.BUILD_ERROR
    assert "before any converter, translation to PIR changes int64" in verdict.detail


@pytest.mark.skipif(bool(visible_gpus()), reason="this machine has a GPU")
def test_without_a_gpu_pir_trt_exits_3_with_the_remedy_and_auto_takes_the_networks(source):
    done = cli("--op=relu", "--backend=pir-trt", "--paddle-source=src", cwd=source.parent)
    assert done.returncode == 3
    assert 'pip install ".[pir]"' in done.stderr and "--backend pir-network" in done.stderr
    assert automatic_backends({}, Options(paddle_source="src")) == ["pir-network"]


def test_auto_takes_the_route_that_the_install_and_the_change_have():
    old = {"paddle-built-with-tensorrt": "8.6.1"}
    new = {**old, "converters": "abc"}
    assert automatic_backends({}, Options()) == ["onnxruntime"]
    assert automatic_backends(old, Options()) == ["paddle-trt"]
    assert automatic_backends(new, Options()) == ["pir-trt"]
    assert automatic_backends(new, Options(old_route=True)) == ["pir-trt", "paddle-trt"]


def test_a_wrong_source_is_refused_with_its_cause(source):
    with pytest.raises(UsageError, match="has no python/paddle/tensorrt/impls"):
        settled(Options(paddle_source=str(source.parent)))
    with pytest.raises(UsageError, match="give --paddle-source too"):
        settled(Options(against=str(source)))
    with pytest.raises(UsageError, match="no-such-branch"):
        settled(Options(paddle_source=str(source), against="no-such-branch"))
    edit(source / PACKAGE / "impls/math.py", "return 1", "return (1")
    with pytest.raises(UsageError, match=r"math\.py:15: "):
        settled(Options(paddle_source=str(source)))


def test_a_revision_as_the_base_is_the_source_as_it_was(source):
    before = digest(source / PACKAGE)
    edit(source / PACKAGE / "impls/math.py", "return 1", "return -1")
    base = Path(settled(Options(paddle_source=str(source), against="HEAD")).against)
    assert digest(base / PACKAGE) == before != digest(source / PACKAGE)
    assert (base / MARKER).is_file()


@pytest.mark.parametrize(
    ("file", "old", "new", "ops"),
    [
        ("impls/math.py", "return 1", "return -1", "elementwise_add"),
        ("converter_utils.py", '"axis"', '"dim"', "arg_max roll"),
        ("impls/math.py", "*names", "*ops", "arg_max elementwise_add roll"),
        ("impls/math.py", '@registry.register("pd_op.argmax")\n', "", "arg_max roll"),
        ("converter.py", "", "pass", ""),
    ],
)
def test_a_change_maps_to_ops_by_the_registry(source, monkeypatch, file, old, new, ops):
    edit(source / PACKAGE / file, old, new)
    monkeypatch.chdir(source)
    change = changed_since("HEAD", suite_modules())
    assert (sorted(change.ops), bool(change.unmapped)) == (ops.split(), not ops)
    assert (change.source, change.old_route) == (str(source), False)


def test_list_gives_each_converter_its_modules_and_takes_the_users_own(source):
    def listed(*paths):
        done = cli("list", *paths, "--json", "--paddle-source", source, cwd=source)
        return [(each["modules"], each["without_module"]) for each in json.loads(done.stdout)]

    known = [(["arg_max", "roll"], {}), (["elementwise_add"], {})]
    assert listed() == [*known, ([], {"pd_op.unheard_of": None})]
    mine = write_module(source, "mine", UNHEARD_OF)
    assert listed(mine) == [*known, (["pd_op.unheard_of"], {})]


def test_a_pass_that_the_driver_runs_may_touch_any_op(source):
    (source / PACKAGE / "util.py").write_text("passes = ['constant_folding_pass']")
    names = ("constant_folding_pass.cc", "dead_code_elimination_pass.cc")
    files = [f"paddle/fluid/pir/transforms/general/{name}" for name in names]
    change = change_of(source, files, suite_modules(), source)
    assert (change.unmapped, change.source, change.old_route) == (files[:1], str(source), False)


@pytest.mark.parametrize(
    ("file", "text", "op"),
    [
        ("math.py", CONVERTERS.replace("return 2", "return 3"), "pd_op.unheard_of"),
        ("untracked.py", '@registry.register("pd_op.tan_")\ndef tan(op): ...', "pd_op.tan_"),
    ],
)
def test_a_pull_request_with_a_converter_that_has_no_module_exits_3(source, file, text, op):
    (source / PACKAGE / "impls" / file).write_text(text)
    done = cli("pull-request", "HEAD", cwd=source)
    assert done.returncode == 3 and f"python -m trt_ut new {op}`" in done.stderr


def test_a_gate_fails_on_such_a_converter_although_its_ops_pass(source):
    shared = '@registry.register("pd_op.roll")\n'
    edit(source / PACKAGE / "impls/math.py", shared, shared + shared.replace("roll", "log2"))
    mine = write_module(source.parent, "mine", UNHEARD_OF.replace("unheard_of", "log2"))
    scan = ["--backend=onnxruntime", "--examples=2", "--no-history", "-j1"]
    gate = [*scan, "--paddle-source", source, "--against=HEAD", "--op=roll"]
    done = cli(*gate, cwd=source.parent)
    assert done.returncode == 3 and "python -m trt_ut new pd_op.log2`" in done.stderr
    assert "also touches arg_max, which this run left out" in done.stdout
    assert cli(*gate, mine, suite_modules()["roll"], cwd=source.parent).returncode == 0
    done = cli("pull-request", "HEAD", *scan, cwd=source)
    assert done.returncode == 3 and "python -m trt_ut new pd_op.log2`" in done.stderr


def test_an_op_and_its_form_that_works_in_place_each_need_a_module(source):
    plain = '@registry.register("pd_op.roll")\n'
    edit(source / PACKAGE / "impls/math.py", plain, plain + plain.replace("roll", "roll_"))
    both = ["pd_op.roll", "pd_op.roll_"]
    for modules, lacking in ((["roll"], both[1:]), (both[1:], both[:1]), (both, [])):
        assert [gap.op for gap in gaps(both, str(source), modules) if gap.fails] == lacking


def test_a_converter_with_a_stated_reason_is_named_and_fails_no_gate(source):
    fused = "pd_op.fused_conv2d_add_act"
    edit(source / PACKAGE / "impls/math.py", "pd_op.unheard_of", fused)
    (gap,) = gaps([fused, "pd_op.roll", "matrix_multiply"], str(source), suite_modules())
    assert not gap.fails and fused in str(gap) and "A pass makes it" in str(gap)


def test_lines_and_branches_are_counted_for_each_converter_and_merged(source):
    reach, key = ConverterReach(source / PACKAGE), "impls/math.py:moving"
    moving = runpy.run_path(str(source / PACKAGE / "impls/math.py"))["moving"]
    whole = reach.converters()[key]
    assert whole == Converter(["pd_op.roll", "pd_op.argmax"], 3, 2, ["8", "9", "10", "8>9", "8>10"])
    with reach.measuring():
        moving({})
    assert set(whole.missed) - reach.take()["impls/math.py"] == {"9", "8>9"}
    assert reach.take() == {}
    results = Results()
    for missed in (["9", "8>9"], ["9", "10"]):
        add_converters(results, {key: Converter(whole.ops, 3, 2, missed)})
    assert "2 of 3 lines, 2 of 2 branches</td><td>9<" in render_html(results, {})


@pytest.mark.parametrize(
    ("shape", "rank", "wanted"), [((1,), 0, ()), ((2, 1, 1), 2, (2, 1)), ((1, 2), 1, (1, 2))]
)
def test_only_surplus_trailing_ones_are_dropped_at_the_edge(shape, rank, wanted):
    output = at_the_edge(np.zeros(shape, np.int32), rank, "int64")
    assert (output.shape, output.dtype) == (wanted, np.int64)
    assert at_the_edge(np.zeros(shape, np.int32), rank, "float32").dtype == np.int32


def test_the_timing_file_loses_no_writer_and_drops_damage(tmp_path):
    path = tmp_path / "new" / "card.cache"
    with ThreadPoolExecutor(8) as threads:
        for number in range(64):
            threads.submit(SharedFile(path).update, lambda old, n=number: old + bytes([n]))
    assert sorted(SharedFile(path).read()) == list(range(64))
    path.write_bytes(path.read_bytes()[:-1])
    assert SharedFile(path).read() == b""
