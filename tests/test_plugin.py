"""Plain pytest, in a user's own folder."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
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
    """Where no bytecode is written, to rewrite the asserts of Hypothesis takes a second."""
    command = [sys.executable, "-m", "pytest", "-ra", "--assert=plain", *arguments]
    return subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)


def test_xdist_gives_one_report_junit_and_a_useful_failure(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    (tmp_path / "pytest.ini").write_text("[pytest]\ntrt_backend = faulty\ntrt_examples = 3\n")
    options = ["--trt-report=out", "--junitxml=junit.xml", "--trt-seed=random"]
    done = run_pytest(tmp_path, "-n2", "--assert=rewrite", *options)
    assert done.returncode == 1 and "1 failed, 1 passed, 1 skipped" in done.stdout
    assert "no case was judged" in done.stdout
    results = results_in(tmp_path / "out")
    assert [op["op"] for op in results["ops"]] == ["declined", "right", "wrong"]
    assert results["ops"][1]["outcomes"] == {"pass": 3} and results["complete"]
    listed = ElementTree.parse(tmp_path / "junit.xml").iter("property")
    properties = {each.get("name"): each.get("value") for each in listed}
    assert (
        properties["trt_ut seed"] == str(results["seed"]) and properties["trt_ut faulty"] == "1.0"
    )
    assert "TensorRT was not tested" in properties["trt_ut note"]
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text
    for essential in (
        "wrong: mismatch on faulty (3 cases)",
        "trigger",
        "trt_ut replay",
        "baseline accept out wrong-",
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
    without = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    done = run_pytest(tmp_path, "-q", "--assert=rewrite", *without)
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


MARKED = """
    import pytest
    from test_mine import Base

    @pytest.mark.skip(reason="not today")
    class TestSkipped(Base):
        op, bias = "skipped", 6.0

    @pytest.mark.slow
    class TestSlow(Base):
        op, bias = "slow", 6.0

        @pytest.fixture(autouse=True)
        def mend(self):
            self.bias = 0.0

    @pytest.mark.xfail(strict=True)
    class TestExpected(Base):
        op, bias = "expected", 6.0

    @pytest.fixture(autouse=True)
    def log(request):
        with open("fixtures.log", "a") as file:
            print(request.node.name, file=file)
"""
QUICK = ["--trt-backend=faulty", "--trt-examples=1", "--trt-shrink-budget=0", "--trt-no-history"]


def test_marks_and_fixtures_apply_as_to_any_test(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    write_module(tmp_path, "marked", MARKED)
    done = run_pytest(tmp_path, "test_marked.py", *QUICK)
    assert "1 passed, 1 skipped, 1 xfailed" in done.stdout and "not today" in done.stdout
    assert (tmp_path / "fixtures.log").read_text() == "TestSlow[slow]\nTestExpected[expected]\n"
    done = run_pytest(tmp_path, "-m", "slow", *QUICK)
    assert "1 passed, 5 deselected" in done.stdout and "not judged" not in done.stdout


def test_items_keep_their_addresses_and_last_failed_reruns_only_those(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    assert "FAILED test_mine.py::TestWrong[wrong]" in run_pytest(tmp_path, *QUICK).stdout
    last = run_pytest(tmp_path, "--lf", *QUICK).stdout.splitlines()[-1]
    assert "1 failed" in last and "passed" not in last
    chosen = ["test_mine.py::TestRight[right]", "test_mine.py::TestWrong"]
    done = run_pytest(tmp_path, *chosen, "--deselect=test_mine.py::TestWrong[wrong]", *QUICK)
    assert "1 passed, 1 deselected" in done.stdout


def test_pytest_can_require_that_every_op_is_judged(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    (tmp_path / "test_own.py").write_text(
        "import pytest\n@pytest.mark.parametrize('n', [7])\ndef test_it(n): assert n\n"
    )
    done = run_pytest(tmp_path, "-n2", "-k", "not wrong", "--trt-require-judged", *QUICK)
    assert done.returncode == 3 and "not judged: declined\n" in done.stdout


@pytest.mark.parametrize("jobs", ["0", "2"])
def test_the_verdict_agrees_with_pytest_on_an_op_that_is_marked_xfail(tmp_path, jobs):
    write_module(tmp_path, "mine", MODULE)
    write_module(tmp_path, "marked", MARKED)
    done = run_pytest(tmp_path, "test_marked.py", "-n", jobs, "--trt-report=out", *QUICK)
    assert done.returncode == 0 and "Failed" not in done.stdout
    assert "Passed: nothing new in 2 cases, 1 known bug" in done.stdout
    (finding,) = results_in(tmp_path / "out")["findings"]
    assert (finding["status"], finding["cause"]) == ("known", "expected is marked xfail")


def test_a_strict_xfail_that_passes_fails_the_verdict_too(tmp_path):
    write_module(tmp_path, "mine", MODULE)
    write_module(tmp_path, "marked", MARKED.replace('"expected", 6.0', '"expected", 0.0'))
    done = run_pytest(tmp_path, "test_marked.py", *QUICK)
    assert done.returncode == 1 and "Failed: 1 op with a problem" in done.stdout
