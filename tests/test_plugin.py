"""Plain pytest, in a user's own folder."""

import re
import subprocess
import sys
from xml.etree import ElementTree

from helpers import environment, results_in, write_module

MODULE = """
    class Base(t.TrtLayerAutoScanTest):
        def sample_program(self, draw):
            x = draw(t.tensors(rank=2, dtypes="float32"))
            attrs = {"scale": 2.0, "bias": self.bias}
            op = t.OpConfig("scale", {"X": ["x"]}, {"Out": ["y"]}, attrs)
            return t.ProgramConfig([op], {"x": x}, ["y"])
    class TestRight(Base):
        op, bias = "right", 0.0
    class TestWrong(Base):
        op, bias = "wrong", 6.0
    class TestDeclined(Base):
        op, bias = "declined", 10.0
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-ra", *arguments]
    return subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)


def test_xdist_gives_one_report_junit_and_a_useful_failure(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    (tmp_path / "pytest.ini").write_text("[pytest]\ntrt_backend = faulty\ntrt_examples = 3\n")
    done = run_pytest(
        tmp_path, "-n2", "--trt-report=out", "--junitxml=junit.xml", "--trt-seed=random"
    )
    assert done.returncode == 1 and "1 failed, 1 passed, 1 skipped" in done.stdout
    assert "no case was judged" in done.stdout
    results = results_in(tmp_path / "out")
    assert [op["op"] for op in results["ops"]] == ["declined", "right", "wrong"]
    assert results["ops"][1]["outcomes"] == {"pass": 3} and results["complete"]
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text
    for essential in (
        "wrong: mismatch on faulty (3 cases)",
        "trigger",
        "trt_ut replay",
        "KnownBug(",
    ):
        assert essential in failure


def test_a_run_that_judges_nothing_does_not_pass(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    done = run_pytest(tmp_path, "--trt-backend=faulty", "--trt-op=declined")
    assert done.returncode == 5 and "Nothing was tested" in done.stdout


def test_in_an_unrelated_project_it_loads_and_changes_nothing(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import os, sys\n"
        "def test_it():\n"
        "    assert 'trt_ut.plugin' in sys.modules\n"
        "    heavy = {'numpy', 'paddle', 'rich', 'msgspec', 'jinja2', 'psutil', 'onnxruntime'}\n"
        "    assert not heavy & set(sys.modules)\n"
    )
    done = run_pytest(tmp_path, "-q", "-p", "no:cacheprovider", "-p", "no:hypothesispytest")
    assert done.returncode == 0 and "trt_ut" not in done.stdout
    assert {path.name for path in tmp_path.iterdir()} <= {"test_other.py", "__pycache__"}


def test_under_a_time_budget_no_xdist_worker_takes_a_later_round_before_a_first(tmp_path):
    more = "".join(f"    class Test{n}(TestRight):\n        op = 'op{n}'\n" for n in range(6))
    write_module(tmp_path, "mine", MODULE + more)
    options = ["--trt-backend=faulty", "--trt-op=op*", "--trt-time-budget=1h", "--trt-examples=12"]
    done = run_pytest(tmp_path, "-n2", "-v", *options)
    ended = re.findall(r"\[gw(\d)\].* PASSED .*-round(\d)\]", done.stdout)
    assert done.returncode == 0 and len(ended) == 6 * 3
    for worker in "01":
        later = [number != "1" for own, number in ended if own == worker]
        assert later == sorted(later) and not later[0]
