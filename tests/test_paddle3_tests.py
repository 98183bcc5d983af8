"""Test classes on `TensorRTBaseTest`, as cases."""

import os
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import cases, cli, environment, results_in, start, targets
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut.bugs.relations import true_relations
from trt_ut.core.case import ShapeRange
from trt_ut.core.errors import UsageError
from trt_ut.core.files import dump_case, parse_case

pytest_plugins = ["pytester"]
pytestmark = pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")

SOURCE = os.environ.get("PADDLE_SOURCE")
SCAN = ("--backend=faulty-pir", "-j1", "--no-history", "--report=out")
BASE = """
import os, unittest
import numpy as np
import paddle
import paddle.nn.functional as F
from tensorrt_test_base import TensorRTBaseTest

def floats(*shape):
    return np.random.rand(*shape).astype("float32")

class Base(TensorRTBaseTest):
    api, given, sizes = staticmethod(F.softmax), {"x": floats(2, 3, 3), "axis": 2}, (1, 2, 5)

    def setUp(self):
        self.python_api, self.api_args = self.api, self.given
        fed = [name for name, value in self.given.items() if isinstance(value, np.ndarray)]
        self.program_config = {"feed_list": fed}
        self.min_shape, self.opt_shape, self.max_shape = (
            {name: [size, *self.given[name].shape[1:]] for name in fed[:1]} for size in self.sizes
        )

class TestMine(Base):
    def test(self):
        self.check_trt_result()
"""


@pytest.fixture
def module(tmp_path):
    """Writes a file whose class has the given lines added."""

    def write(body="", name="mine"):
        path = tmp_path / f"test_converter_{name}.py"
        path.write_text(BASE + textwrap.indent(textwrap.dedent(body), "    "))
        return path

    return write


def test_each_check_becomes_a_case_of_pir_ops(module):
    path = module("def test_half(self): self.check_trt_result(1e-2, 1e-3, precision_mode='fp16')")
    single, half = (parse_case(dump_case(case)) for case in cases(path, op=("pd_op.softmax",)))
    assert (single.op.type, single.attrs, single.precision) == (
        "pd_op.softmax",
        {"axis": 2},
        "fp32",
    )
    assert single.profile == {"x": ShapeRange((1, 3, 3), (2, 3, 3), (5, 3, 3))}
    assert (single.input_shapes, single.passes) == ({"x": (-1, 3, 3)}, ["conv2d_add_fuse_pass"])
    assert (half.precision, half.tolerance.rtol, half.tolerance.atol) == ("fp16", 1e-2, 1e-3)
    assert half.note == "test_converter_mine.py::TestMine::test_half"


def test_a_layers_weights_follow_the_seed_and_the_named_op_is_the_subject(module):
    path = module("""
        given = {"x": floats(2, 1, 3, 3)}
        def api(self, x): return paddle.nn.Conv2D(1, 2, 2)(x)
        api.__name__ = "conv2d"
    """)
    first, again, other = (
        cases(path, seed=seed, timeout=300 + n)[0] for n, seed in enumerate((0, 0, 1))
    )
    assert (first.op.type, first.ops[-1].type) == ("pd_op.conv2d", "pd_op.add")
    filters = [case.input("filter").first.tolist() for case in (first, again, other)]
    assert filters[0] == filters[1] != filters[2]


def test_lists_are_fed_and_fetched_item_by_item(module):
    (case,) = cases(
        module("""
        def setUp(self):
            self.python_api = lambda x, unused: paddle.split(paddle.concat(x), 2, 1)
            self.api_args = {"x": [floats(1, 2), floats(2, 2)], "unused": None}
            self.program_config = {"feed_list": ["x", "unused"]}
            self.min_shape = self.opt_shape = {"x": [[1, 2], [2, 2]]}
            self.max_shape = {"x": [[3, 2], [4, 2]]}
        """)
    )
    assert {name: span.max for name, span in case.profile.items()} == {"x0": (3, 2), "x1": (4, 2)}
    assert len(case.outputs) == 2


@pytest.mark.parametrize(
    ("api", "dtype", "wanted"),
    [("F.elu", "float16", "float16"), ("paddle.log", "int32", "float32")],
)
def test_the_dtype_that_is_expected_is_the_one_that_paddle_gives(module, api, dtype, wanted):
    (case,) = cases(module(f"api, given = staticmethod({api}), {{'x': np.ones(2, '{dtype}')}}"))
    with start() as executor:
        assert list(executor.prepare(case).job.output_dtypes.values()) == [wanted]
    assert case.feeds[0]["x"].dtype == dtype


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("def test(self): self.check_marker(expected_result=False)", "the marker pass"),
        ("def test(self): pass", "it makes no check"),
        ("test = None", "it has no test method"),
        ("test = unittest.skip('not today')(test)", "not today"),
        ("given = {'x': floats(2, 3), 'axis': 7}", "rejects its program"),
        ("api, given = staticmethod(paddle.abs), {'x': np.ones(2, 'F')}", "no case can hold it"),
        ("from paddle.tensorrt.util import run_pir_pass", "built with TensorRT"),
    ],
)
def test_a_class_that_compares_nothing_says_why(module, body, reason):
    (target,) = targets(module(body))
    assert list(target.candidates()) == []
    assert "compares nothing" in target.warning and reason in target.warning


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def api(self, x, axis): 1 / 0", r"converter_mine.py:\d+: ZeroDivisionError"),
        ("def broken(:", "SyntaxError"),
        ("api = None", "python_api must be"),
    ],
)
def test_a_fault_of_the_file_is_named(module, body, message):
    with pytest.raises(UsageError, match=message):
        cases(module(body))


def test_a_class_that_ends_the_worker_loses_no_other(module):
    path = module("def test(self): os.abort()")
    path.write_text(path.read_text() + "\nclass TestNext(Base): test = Base.check_trt_result")
    lost, sound = targets(path)
    with pytest.raises(UsageError, match="TestMine: native Paddle died of SIGABRT"):
        lost.candidates()
    assert len(list(sound.candidates())) == 1


def test_strengthen_adds_the_other_precision_shapes_and_wide_values(module):
    single, half = cases(module(), strengthen=True)
    assert (single.precision, half.precision, half.tolerance.flat) == ("fp32", "fp16", False)
    assert {feed["x"].shape[0] for feed in single.feeds} == {1, 2, 3, 5}
    assert single.input("x").values.min() < -20 and single.input("x").values.max() > 20
    values = half.input("x").values
    assert values.dtype == np.float32 and np.array_equal(values, values.astype(np.float16))


def test_strengthen_keeps_indices_domains_and_common_factors(module):
    def strengthened(name, body):
        return cases(module(body, name), strengthen=True, precision=("fp32",))[0]

    labels = strengthened("a", "api, given = staticmethod(F.one_hot), {'x': np.arange(2), 'n': 2}")
    assert {*labels.input("x").values} == {0, 1} and len(labels.feeds) > 1
    acosh = strengthened("b", "api, given = staticmethod(paddle.acosh), {'x': floats(2, 9) + 1}")
    assert acosh.input("x").values.min() >= 1 and acosh.feeds[-1]["x"].shape != (2, 9)
    even = strengthened("c", "sizes = 2, 2, 8")
    assert {feed["x"].shape[0] for feed in even.feeds} == {2, 4, 8}


def test_a_folder_is_scanned_and_a_marker_check_is_no_pass(module, tmp_path):
    module()
    marker = module("def test(self): self.check_marker(False)", "marker")
    (tmp_path / "test_model.py").write_text("from paddle.tensorrt import Input\nraise SystemExit")
    done = cli(tmp_path, *SCAN, cwd=tmp_path, env=environment(FAULTY_SWAPS="{}"))
    assert done.returncode == 1 and "with no TensorRTBaseTest" in done.stdout
    assert {op["op"]: op.get("outcomes", {}) for op in results_in(tmp_path / "out")["ops"]} == {
        "pd_op.softmax": {"mismatch": 1},
        "TestMine": {},
        "test_model": {},
    }
    assert cli(marker, *SCAN, cwd=tmp_path).returncode == 3


def test_a_failure_of_a_program_without_inputs_is_a_finding(module, tmp_path):
    path = module("given = {}\ndef api(self): return F.softmax(paddle.full([1, 2, 3], 1.0))")
    done = cli(path, *SCAN, "--shrink-runs=1", cwd=tmp_path, env=environment(FAULTY_SWAPS="{}"))
    assert done.returncode == 1 and len(results_in(tmp_path / "out")["findings"]) == 1


def test_an_attribute_that_is_named_as_a_keyword_is_in_no_relation(module):
    (case,) = cases(module("api, given = staticmethod(F.mish), {'x': floats(2)}"))
    assert "lambda" in case.attrs and "lambda" not in str(true_relations(case))


def test_pytest_has_an_item_for_each_class(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", environment()["PYTHONPATH"])
    marker = "class TestMarker(Base):\n    def test(self): self.check_marker(False)"
    pytester.makepyfile(test_converter_mine=BASE + marker)
    result = pytester.runpytest_subprocess("--trt-compat", "--trt-backend=faulty-pir", "-v")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["*::TestMine[[]pd_op.softmax] PASSED*"])


@pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")
def test_nearly_all_of_paddles_classes_that_compare_give_cases():
    def kind(target):
        left = "check_marker" in target.warning or target.name == "module"
        return "cases" if list(target.candidates()) else "left" if left else "none"

    counts = Counter(map(kind, targets(Path(SOURCE, "test/tensorrt"))))
    assert counts["cases"] >= 0.95 * (counts["cases"] + counts["none"]) > 0
