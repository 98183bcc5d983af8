"""In-tree modules, translated into cases."""

import os
import sys
import textwrap

import numpy as np
import pytest
from helpers import ROOT, cases, results_in, targets, trt_ut

from trt_ut.compat import harness
from trt_ut.core.errors import UsageError
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.options import Options
from trt_ut.targets.choose import chosen_targets

pytest_plugins = ["pytester"]

UNARY = ROOT / "tests" / "data" / "in_tree" / "test_trt_convert_unary.py"
SCAN = ("--backend=onnxruntime", "-j1", "--no-history", "--shrink-budget=0", "--report=out")
BASE = """
import unittest
import numpy as np
import paddle.inference as infer
from program_config import OpConfig, ProgramConfig, TensorConfig
from auto_scan_test import IgnoreReasons as Reasons, TrtLayerAutoScanTest

def given(values, dtype="float32", **more):
    return TensorConfig(data_gen=lambda: np.array(values, dtype), **more)

class Test(TrtLayerAutoScanTest):
    op, attrs, weights, more = "abs", {}, {}, {}
    inputs = {"X": given([[0.1, 0.2, 0.3]])}
    ends = [{"X": [1, 3]}, {"X": [4, 3]}, {"X": [2, 3]}]
    precision, tolerance = infer.PrecisionType.Float32, 1e-5

    def sample_program_configs(self):
        slots = {name: [name] for name in {**self.inputs, **self.weights}}
        op = OpConfig(self.op, slots, {"Out": ["y"]}, self.attrs)
        yield ProgramConfig([op], self.weights, self.inputs, ["y"], **self.more)

    def sample_predictor_configs(self, program_config):
        self.dynamic_shape = self.DynamicShapeParam(*self.ends, False)
        self.trt_param.precision = self.precision
        yield self.create_inference_config(), (1, 2), self.tolerance

    def test(self):
        self.run_test()
"""


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("TRT_UT_TENSORRT_VERSION", "8.5.3")
    monkeypatch.delenv("TEST_NUM_PERCENT_CASES", raising=False)


@pytest.fixture
def module(tmp_path):
    """Writes a module whose class has the given lines added."""

    def write(body="", name="mine"):
        path = tmp_path / f"test_trt_convert_{name}.py"
        path.write_text(BASE + textwrap.indent(textwrap.dedent(body), "    "))
        return path

    return write


def test_each_valid_program_and_config_becomes_a_case():
    found = cases(UNARY, op=("sqrt",))
    settings = {
        (c.feeds[0]["x"].shape[1], c.precision, c.dynamic, c.expected_nodes, c.tolerance.rtol)
        for c in found
    }
    configs = [
        ("fp32", False, (0, 3), 1e-8),
        ("fp32", True, (1, 2), 1e-8),
        ("fp16", True, (1, 2), 2e-3),
    ]
    assert len(found) == 6
    assert settings == {(width, *config) for width in (3, 5) for config in configs}
    for case in found:
        x = case.feeds[0]["x"]
        assert case.tolerance.flat and x.dtype == np.float32
        assert np.array_equal(x, x.astype(np.float16))
        assert parse_case(dump_case(case)).input_shapes == {"x": x.shape}
        assert not case.dynamic or case.profile["x"].max == (4, x.shape[1])


def test_cases_depend_on_the_seed_and_not_on_the_other_ops():
    def texts(**options):
        return [dump_case(case) for case in cases(UNARY, **options) if case.op.type == "sqrt"]

    assert texts() == texts(op=("sqrt",)) == texts(shard=(2, 2)) != texts(seed=1)
    assert texts(shard=(1, 2)) == []


def test_loading_leaves_the_process_as_it_was(module):
    path = module()
    (path.parent / "program_config.py").write_text("raise SystemExit('the file beside it')")
    names = ("paddle", "program_config", "auto_scan_test")
    before = [sys.modules.get(name) for name in names], list(sys.path), np.random.get_state()[2]
    assert len(cases(path)) == 1
    after = [sys.modules.get(name) for name in names], list(sys.path), np.random.get_state()[2]
    assert before == after


@pytest.mark.parametrize("share", ["0", "0.01", "0.5"])
def test_a_small_share_keeps_one_program_with_an_engine(monkeypatch, share):
    monkeypatch.setenv("TEST_NUM_PERCENT_CASES", share)
    found = cases(UNARY, op=("abs",))
    assert len(found) == 3 and found[0].expected_nodes == (1, 2)


def test_the_one_program_with_an_engine_survives_sampling(module, monkeypatch):
    monkeypatch.setenv("TEST_NUM_PERCENT_CASES", "0.01")
    path = module("""
        one = sample_program_configs
        def sample_program_configs(self):
            for self.number in range(50):
                yield from self.one()
        def sample_predictor_configs(self, program_config):
            yield self.create_inference_config(), (1, 2) if self.number == 31 else (0, 3), 1e-5
    """)
    assert [case.expected_nodes for case in cases(path)] == [(1, 2)]


def test_an_endless_generator_is_cut_and_says_so(module, monkeypatch):
    monkeypatch.setattr(harness, "MAX_PROGRAMS", 70)
    path = module("""
        one = sample_program_configs
        def sample_program_configs(self):
            while True:
                yield from self.one()
    """)
    assert len(cases(path)) == 70
    assert "first 70 programs" in targets(path)[0].warning


def test_input_type_applies_from_tensorrt_8_6_and_spares_the_no_cast_list(module, monkeypatch):
    monkeypatch.setenv("TRT_UT_TENSORRT_VERSION", "8.6.1")
    path = module("""
        op, more = "gather", {"no_cast_list": ["Index"]}
        inputs = {**inputs, "Index": given([0], "int32")}
        def is_program_valid(self, program_config):
            program_config.set_input_type(np.float16)
            return infer.get_trt_compile_version() == (8, 6, 1)
    """)
    (case,) = cases(path)
    assert [array.dtype.name for array in case.feeds[0].values()] == ["float16", "int32"]
    assert case.profile["Index"].max == (1,)


def test_lod_output_dtypes_and_numpy_attributes_reach_the_case_file(module):
    path = module("""
        def sample_program_configs(self):
            attrs = {"in_dtype": np.int64(0), "out_dtype": 2}
            op = OpConfig("cast", {"X": ["X"]}, {"Out": ["y"]}, attrs, None, {"y": np.int32})
            yield ProgramConfig([op], {}, {"X": given([[1, 0, 1]], np.bool8, lod=[[0, 1]])}, ["y"])
    """)
    case = parse_case(dump_case(cases(path)[0]))
    assert (case.lod, case.output_dtypes) == ({"X": [[0, 1]]}, {"y": "int32"})
    assert case.attrs == {"in_dtype": 0, "out_dtype": 2}


def test_a_profile_is_fitted_to_the_feed_and_to_the_size_limit(module):
    path = module('ends = [{"X": [2, 3]}, {"X": [1 << 30, 3]}, {"X": [2, 3]}]')
    span = parse_case(dump_case(cases(path)[0])).profile["X"]
    assert span.min == (1, 3) and 1 << 23 < span.max[0] < 1 << 25


@pytest.mark.parametrize(
    ("arguments", "ops"),
    [
        ("", None),
        ("explicit=True", ["matmul_v2"]),
        ("quant=True", ["quantize_linear", "dequantize_linear", "matmul_v2"]),
    ],
)
def test_int8_configs_need_quant_or_explicit(module, arguments, ops):
    path = module(f"""
        op, weights = "matmul_v2", {{"Y": given([[0.3], [0.7], [-0.9]])}}
        precision = infer.PrecisionType.Int8
        def test(self):
            self.run_test({arguments})
    """)
    found = [(c.precision, c.op.type, [op.type for op in c.ops]) for c in cases(path)]
    assert found == ([("int8", "matmul_v2", ops)] if ops else [])


@pytest.mark.parametrize(
    ("body", "nodes"), [("return True", None), ("super().assert_op_size(a, b + 1)", (1, 3))]
)
def test_an_override_of_assert_op_size_holds(module, body, nodes):
    assert cases(module(f"def assert_op_size(self, a, b): {body}"))[0].expected_nodes == nodes


def test_a_method_under_hypothesis_passes_its_arguments_on(module):
    path = module("""
        import hypothesis, hypothesis.strategies as st
        op, one = "scale", sample_program_configs
        def sample_program_configs(self, scale):
            self.attrs = {"scale": scale}
            yield from self.one()
        @hypothesis.given(scale=st.sampled_from([2.0, 3.0]))
        def test(self, scale):
            self.run_test(scale=scale)
    """)
    assert sorted(case.attrs["scale"] for case in cases(path)) == [2.0, 3.0]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("def test(self): self.run_test(run_pir=True)", "run_pir=True"),
        ("def is_program_valid(self, program): return False", "is_program_valid rejects"),
        ("test = unittest.skip('not today')(test)", "not today"),
        ("test = None", "it has no test"),
        ("import paddle.base", "it needs the real Paddle"),
        ("attrs = {'sub_block': object()}", "cannot hold an attribute of object"),
        (
            "def setUp(self): self.add_skip_case(lambda *_: 1, Reasons.TRT_NOT_SUPPORT, 'no')",
            "TRT_NOT_SUPPORT: no",
        ),
    ],
)
def test_a_test_that_compares_nothing_says_why(module, body, reason):
    (target,) = targets(module(body))
    assert list(target.candidates()) == []
    assert "compares nothing" in target.warning and reason in target.warning


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def is_program_valid(self, p): 1 / 0", r"convert_mine.py:\d+: ZeroDivisionError"),
        ("def broken(:", "SyntaxError"),
        ("def sample_predictor_configs(self, p): yield 1", "must yield config"),
        ("def setUp(self): infer.Config().delete_pass('x')", "Config.delete_pass"),
    ],
)
def test_a_fault_of_the_module_is_named(module, body, message):
    with pytest.raises(UsageError, match=message):
        cases(module(body))


@pytest.mark.parametrize("name", ["TEST_NUM_PERCENT_CASES", "TRT_UT_TENSORRT_VERSION"])
def test_a_bad_environment_variable_is_named(module, monkeypatch, name):
    monkeypatch.setenv(name, "half")
    with pytest.raises(UsageError, match=name):
        cases(module("version = infer.get_trt_compile_version()"))


def test_strengthen_adds_signed_distinct_values_and_the_shapes_of_the_profile(module):
    path = module("""
        op, weights = "elementwise_floordiv", {"Y": given([2, 3, 4], "int32")}
        inputs = {"X": given([[7, 7, 7]], "int32")}
    """)
    (case,) = cases(path, strengthen=True)
    own, *added = (feed["X"] for feed in case.feeds)
    assert own.tolist() == [[7, 7, 7]] and case.weights["Y"].tolist() == [2, 3, 4]
    assert {array.shape for array in added} == {(1, 3), (2, 3), (4, 3)}
    assert all(a.min() < 0 < a.max() and len(np.unique(a)) == a.size for a in added)
    assert parse_case(dump_case(case)).input_shapes == {"X": (-1, 3)}


def test_strengthen_keeps_indices_and_what_they_point_at(module):
    path = module("""
        op, inputs = "gather", {"X": given(np.ones((3, 3))), "Index": given([2, 0], "int32")}
    """)
    (case,) = cases(path, strengthen=True)
    assert {feed["X"].shape for feed in case.feeds} == {(3, 3), (4, 3)}
    assert all(feed["Index"].tolist() == [2, 0] for feed in case.feeds)


def test_strengthen_drops_what_the_reference_rejects(module):
    path = module("""
        op, weights = "elementwise_add", {"Y": given([1, 2, 3])}
        ends = [{"X": [1, 3]}, {"X": [4, 5]}, {"X": [2, 3]}]
    """)
    (case,) = cases(path, strengthen=True)
    assert {feed["X"].shape for feed in case.feeds} == {(1, 3), (2, 3)}
    (case,) = cases(module('op = "log"', "log"), strengthen=True)
    assert len(case.feeds) > 3 and case.input("X").values.min() > 0


def test_strengthen_needs_an_in_tree_module():
    with pytest.raises(UsageError, match="in-tree"):
        chosen_targets(Options(strengthen=True), [])


def test_a_folder_is_scanned_and_overrides_have_the_last_word(module, tmp_path):
    rough = "op, precision, tolerance = '{}', infer.PrecisionType.Half, 0.0\n"
    override = "def assert_tensors_near(self, atol, rtol, tensor, baseline): {}"
    module(rough.format("exp"), "exp")
    module(rough.format("sqrt") + override.format("assert tensor['y'].shape == (1, 3)"), "sqrt")
    module(override.format("self.fail('never good enough')"), "abs")
    module("op = 'relu'\ndef is_program_valid(self, program): return False", "relu")
    (tmp_path / "test_pass.py").write_text("import paddle\nraise SystemExit('imported')")
    done = trt_ut(tmp_path, *SCAN, cwd=tmp_path)
    results = results_in(tmp_path / "out")
    assert done.returncode == 1
    assert {op["op"]: op.get("outcomes", {}) for op in results["ops"]} == {
        "abs": {"mismatch": 1},
        "exp": {"mismatch": 1},
        "relu": {},
        "sqrt": {"pass": 1},
    }
    own, plain = results["findings"]
    assert "never good enough" in own["summary"] and "compares nothing" in done.stdout
    replay = trt_ut("replay", f"out/{plain['case']}", "--backend=onnxruntime", cwd=tmp_path)
    assert replay.returncode == 1


def test_a_run_that_compares_nothing_is_no_pass(module, tmp_path):
    path = module("def test(self): self.run_test(run_pir=True)")
    done = trt_ut(path, *SCAN, cwd=tmp_path)
    assert done.returncode == 3 and "run_pir" in done.stdout


def test_sample_works_with_the_installed_paddles_version(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k != "TRT_UT_TENSORRT_VERSION"}
    done = trt_ut("sample", UNARY, "--examples=2", cwd=tmp_path, env=environment)
    ops = [parse_case(line).op.type for line in done.stdout.splitlines()]
    assert ops == ["abs", "abs", "sqrt", "sqrt"]


def test_pytest_runs_them_only_with_the_option(pytester):
    pytester.makepyfile(test_trt_convert_unary=UNARY.read_text())
    arguments = ("--trt-backend=onnxruntime", "--trt-examples=2", "--trt-no-history", "-rs")
    result = pytester.runpytest_subprocess("--trt-compat", *arguments)
    result.assert_outcomes(passed=2, skipped=1)
    result.stdout.fnmatch_lines(["*test_pir compares nothing: run_pir=True*"])
    result = pytester.runpytest_subprocess(*arguments)
    result.stdout.fnmatch_lines(["*No module named 'program_config'*"])
