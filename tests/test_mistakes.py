"""A user's mistakes: each gets its cause, none passes silently, and none loses a result."""

import json
import shutil

import pytest
from helpers import CASES, ROOT, cli, results_in, trt_ut, write_module

import trt_ut as t
from trt_ut.core.errors import UsageError
from trt_ut.core.options import Options
from trt_ut.core.results import Finding, OpReport, OpResult
from trt_ut.report.collector import Collector
from trt_ut.report.folder import read_run
from trt_ut.report.verdict import verdict
from trt_ut.targets.op_module import OpTarget

ORT = "--backend=onnxruntime"
STORED = ROOT / "tests" / "data" / "report-format-1"
BUG = CASES / "onnxruntime" / "cumsum_reverse.json"
CUMSUM = """
    print("imported")
    class TestIt(t.TrtLayerAutoScanTest):
        op = "cumsum"
        def sample_program(self, draw):
            return self.program(X=draw(t.tensors(rank=2, dtypes="float32")), revrse=draw.flag())
"""


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "members",
    [
        {"outputs": "Out"},
        {"known_bugs": t.KnownBug(backend="b", outcome="crash", when=bool, cause="c", case="c")},
        {"tolerances": {"fp32": 0.1}},
        {"tolerances": {"float16": t.Tolerance(0.1, 0.1, "why")}},
        {"quantized": ["X"]},
        {"no_effect": ["axis"]},
    ],
)
def test_a_member_of_the_wrong_kind_is_named(members):
    with pytest.raises(UsageError, match=f"Mine.{next(iter(members))} must be"):
        OpTarget(type("Mine", (t.TrtLayerAutoScanTest,), {"op": "relu", **members}), Options())


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        (CUMSUM, "has no attribute 'revrse'. Did you mean 'reverse'?"),
        (CUMSUM.replace("X=", "x=").replace("revrse", "reverse"), "'x'. Did you mean 'X'?"),
    ],
    ids=["attribute", "slot"],
)
def test_a_misspelt_name_is_an_error_and_a_skipped_module_says_so(tmp_path, wrong, said):
    write_module(tmp_path, "mine", wrong)
    write_module(tmp_path, "other", "import pytest\npytest.importorskip('no_such_package')")
    done = cli(".", ORT, "--examples=1", "-j1", cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr and "test_mine.py" in done.stderr
    assert "test_other.py is skipped" in done.stderr


def test_a_module_that_exits_is_no_pass(tmp_path):
    done = trt_ut(write_module(tmp_path, "exits", "raise SystemExit"), cwd=tmp_path)
    assert done.returncode == 2 and "test_exits.py:2: SystemExit" in done.stderr


def test_what_a_module_prints_stays_out_of_the_sample(tmp_path):
    done = trt_ut("sample", write_module(tmp_path, "mine", CUMSUM), "--examples=2", cwd=tmp_path)
    assert [json.loads(line)["format"] for line in done.stdout.splitlines()] == [1, 1]


@pytest.mark.parametrize(
    "arguments",
    [("--op=cumsum", ORT, "--precision=int8"), ("mutate", "--op=relu", "--shard=2/2")],
    ids=["pinned-cases-of-another-precision", "empty-shard"],
)
def test_testing_nothing_exits_3(tmp_path, arguments):
    assert cli(*arguments, cwd=tmp_path).returncode == 3


def test_an_earlier_report_outlasts_runs_that_test_nothing(tmp_path):
    cli("replay", BUG, ORT, "--report=out", cwd=tmp_path)
    before = files_in(tmp_path / "out")
    broken = write_module(tmp_path, "broken", CUMSUM.replace("return self", "return 1 / 0, self"))
    done = cli(broken, ORT, "--report=out", cwd=tmp_path)
    assert done.returncode == 2 and "left as it was" in done.stderr
    done = cli("replay", "out", ORT, "--report=out", cwd=tmp_path)
    assert done.returncode == 2 and "would replace" in done.stderr
    done = cli("report", "out", "./out", "--report=out", cwd=tmp_path)
    assert done.returncode == 2 and "given twice" in done.stderr
    assert files_in(tmp_path / "out") == before
    assert cli("replay", "out", ORT, cwd=tmp_path).returncode == 1


def test_a_finding_is_kept_when_the_folder_can_no_longer_be_written(tmp_path):
    collector = Collector(Options(report=str(tmp_path)))
    (tmp_path / "findings").touch()
    report = OpReport(
        ops=[OpResult(op="cumsum", outcomes={t.Outcome.MISMATCH: 1})],
        findings=[Finding(op="cumsum", outcome=t.Outcome.MISMATCH, id="a")],
        cases={"a": BUG.read_text()},
    )
    collector.add(report)
    collector.finish(complete=True)
    assert verdict(collector.results)[1] == "Failed: 1 new finding"
    assert collector.exit_code() == 2 and "is not a folder" in collector.results.errors[0]
    with pytest.raises(UsageError, match="findings is not a folder"):
        Collector(Options(report=str(tmp_path)))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("difference.window.expected", []),
        ("difference.window.allowed", [[]]),
        ("difference.worst.0.actual", "much"),
        ("shards", ["1/x"]),
    ],
)
def test_an_inconsistent_result_is_refused_by_its_field(tmp_path, path, value):
    results = results_in(shutil.copytree(STORED, tmp_path / "run"))
    difference = {
        "kind": "values", "output": "y", "feed": 0, "expected_shape": [1], "actual_shape": [1],
        "expected_dtype": "float32", "actual_dtype": "float32",
        "worst": [{"index": [0], "expected": 1, "actual": "nan", "allowed": 0}],
        "window": {"origin": [0], "expected": [[1]], "actual": [["nan"]], "allowed": [[0]]},
    }  # fmt: skip
    results["findings"][0]["difference"] = difference
    file = tmp_path / "run" / "results.json"
    file.write_text(json.dumps(results))
    read_run(file)
    *parents, last = path.split(".")
    place = results["findings"][0] if parents else results
    for key in parents:
        place = place[int(key) if key.isdigit() else key]
    place[last] = value
    file.write_text(json.dumps(results))
    with pytest.raises(UsageError, match=path.partition(".")[0]):
        read_run(file)


def test_an_output_may_overwrite_its_input(tmp_path):
    case = json.loads(BUG.read_text())
    (op,) = case["ops"]
    op["attrs"]["reverse"], op["outputs"]["Out"] = False, op["inputs"]["X"]
    case = {key: case[key] for key in ("format", "ops", "feeds", "profile")}
    (tmp_path / "case.json").write_text(json.dumps({**case, "outputs": op["inputs"]["X"]}))
    assert cli("replay", "case.json", ORT, cwd=tmp_path).returncode == 0
