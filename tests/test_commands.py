"""The command line, on native Paddle and ONNX Runtime."""

import json
import math
import shutil
import subprocess
import sys

import pytest
from helpers import CASES, ROOT, cli, noted_outcome, results_in, trt_ut, write_module
from test_released import today

from trt_ut import load_case
from trt_ut.backends.gpus import visible_gpus

ORT = "--backend=onnxruntime"
no_gpu = pytest.mark.skipif(bool(visible_gpus()), reason="needs a machine without a GPU")


@no_gpu
def test_the_main_job_passes_and_says_that_tensorrt_was_not_tested(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-flag\ntrt_examples = 1\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit(9)\n")
    done = trt_ut("--op", "gather_nd", cwd=tmp_path)
    results = results_in(tmp_path / "trt-ut-report")
    assert done.returncode == 0 and "TensorRT was not tested" in done.stdout
    assert "\x1b" not in done.stdout
    assert (results["format"], results["backends"], results["seed"]) == (2, ["onnxruntime"], 0)
    assert results["ops"][0]["engines"] == 25 and results["ops"][0]["comparisons"] >= 200


@no_gpu
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_paddle_trt_without_a_gpu_exits_3_with_the_remedy(tmp_path, jobs):
    done = trt_ut("--op", "gather*", "--backend", "paddle-trt", "-j", jobs, cwd=tmp_path)
    assert done.returncode == 3 and "--backend onnxruntime" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--op", "gahter_nd"], "Nearest: gather_nd"),
        (["--backend", "tvm"], "unknown backend 'tvm'"),
        (["--examples", "0"], "--examples '0'"),
        (["--shard", "3/2"], "--shard '3/2'"),
        (["--no-known-bugs", "--skip-known-bugs"], "not both"),
        (["--time-budget", "soon"], "such as 90s"),
        (["-j", "many"], "-j 'many'"),
        (["--op", "relu", "--tx", "bogus"], "--tx 'bogus'"),
        (["nowhere.py"], "no such file"),
        (["replay", "nowhere.json"], "nowhere.json: No such file"),
        (["report", "nowhere", "--report", "out"], "No such file"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(tmp_path, arguments, message):
    done = trt_ut(*arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("line", ["return 1 / 0", "return ("], ids=["raises", "syntax"])
def test_a_broken_module_is_named_with_its_line(tmp_path, line):
    source = f"""
        class TestIt(t.TrtLayerAutoScanTest):
            op = "relu"
            def sample_program(self, draw):
                {line}
    """
    done = cli(write_module(tmp_path, "broken", source), ORT, cwd=tmp_path)
    assert done.returncode == 2 and "test_broken.py" in done.stderr and "6" in done.stderr


def test_stored_cases_replay_to_their_noted_outcomes(tmp_path):
    files = sorted([*CASES.glob("onnxruntime/*.json"), *CASES.glob("healthy/*.json")])
    done = cli("replay", *files, ORT, "--report", "out", cwd=tmp_path)
    replayed = results_in(tmp_path / "out")["replayed"]
    assert done.returncode == 1
    assert [entry["outcome"] for entry in replayed] == list(map(noted_outcome, files))


@pytest.mark.parametrize(
    ("file", "code"), [("healthy/conv2d.json", 0), ("onnxruntime/conv2d_nhwc_cube.json", 3)]
)
def test_a_replay_with_nothing_judged_is_no_pass(tmp_path, file, code):
    assert cli("replay", CASES / file, ORT, cwd=tmp_path).returncode == code


@pytest.fixture(scope="module")
def real_bugs(tmp_path_factory):
    """The report of a default scan of two ops that knows none of their bugs."""
    folder, ops = tmp_path_factory.mktemp("real"), ["--op=cumsum", "--op=reduce_sum"]
    assert cli(*ops, ORT, "-j1", "--no-known-bugs", "--report=.", cwd=folder).returncode == 1
    return folder


def test_a_scan_tries_its_triggers_on_fresh_cases_and_tells_two_bugs_apart(real_bugs):
    results = results_in(real_bugs)
    assert sum(results["ops"][0]["outcomes"].values()) > 200
    findings = [each for each in results["findings"] if each["op"] == "cumsum"]
    # Wrong numbers with `reverse`, wrong numbers with `exclusive`, and infinities with either.
    assert [each["others"] for each in findings] == [[], [], []]
    numbers = [f for f in findings if isinstance(f["difference"]["worst"][0]["actual"], float)]
    needs = sorted(f["trigger"]["statement"].split()[1] for f in numbers if f["count"] > 30)
    assert needs == ["exclusive=True", "reverse=True"]


def test_real_paddle2onnx_bugs_are_one_small_finding_each_with_a_failing_script(real_bugs):
    findings = results_in(real_bugs)["findings"]
    for sign in ("needs reverse=True", "needs exclusive=True", "X.dtype=bool", "shape [1], not []"):
        (finding,) = [f for f in findings if sign in f["trigger"]["statement"] + f["summary"]]
        case = load_case(real_bugs / finding["case"])
        assert all(math.prod(span.max) <= 8 for span in case.ranges.values())
        hidden = "import runpy, sys; sys.modules['trt_ut'] = None\n"
        hidden += "runpy.run_path(sys.argv[1], run_name='__main__')"
        script = subprocess.run(
            [sys.executable, "-c", hidden, real_bugs / finding["reproducer"]],
            capture_output=True,
            text=True,
        )
        wanted = "AssertionError" if finding["outcome"] == "mismatch" else "INVALID_GRAPH"
        assert script.returncode == 1 and wanted in script.stderr


def test_a_report_never_deletes_or_replaces_what_it_did_not_write(tmp_path):
    bug, healthy = CASES / "onnxruntime" / "cumsum_reverse.json", CASES / "healthy" / "conv2d.json"
    out = tmp_path / "out"
    cli("replay", bug, ORT, "--report", out, cwd=tmp_path)
    (finding,) = results_in(out)["findings"]
    (out / "findings" / "mine.json").write_text("mine")
    (out / finding["reproducer"]).write_text("edited")
    assert cli("replay", healthy, ORT, "--report", out, cwd=tmp_path).returncode == 0
    assert sorted(path.read_text() for path in (out / "findings").iterdir()) == ["edited", "mine"]
    (out / "index.html").write_text("mine")
    done = cli("replay", healthy, ORT, "--report", out, cwd=tmp_path)
    assert done.returncode == 2 and (out / "index.html").read_text() == "mine"


def only_keys_of(old, new):
    """Without the keys that a later release adds, at any depth."""
    if isinstance(old, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [only_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_a_stored_format_1_report_opens_whole(tmp_path):
    stored = shutil.copytree(ROOT / "tests" / "data" / "report-format-1", tmp_path / "stored")
    assert cli("report", stored, "--report", "out", cwd=tmp_path).returncode == 1
    before, after = results_in(stored), results_in(tmp_path / "out")
    for results in (before, after):
        for finding in results["findings"]:
            del finding["replay"]  # it holds the folder's path
    before |= {"format": 2, "findings": [*map(today, before["findings"])]}
    before["backends"] = [before.pop("backend")]
    assert only_keys_of(before, after) == before
    assert (tmp_path / "out" / "index.html").exists()


def test_two_backends_run_the_same_cases_side_by_side(tmp_path):
    source = """
        class TestScale(t.TrtLayerAutoScanTest):
            op = "scale"
            def sample_program(self, draw):
                x = draw(t.tensors(rank=1, dtypes="float32"))
                return self.program(X=x, scale=2.0, bias=draw.choice(0.0, 6.0))
    """
    module = write_module(tmp_path, "scale", source)
    cli(module, ORT, "--backend=faulty", "--examples=6", "--report=out", cwd=tmp_path)
    results = results_in(tmp_path / "out")
    first, second = ([entry["rank"] for entry in op["tried"]] for op in results["ops"])
    assert first == second and results["backends"] == ["onnxruntime", "faulty"]
    (finding,) = results["findings"]
    assert (finding["backend"], finding["elsewhere"]) == ("faulty", {"onnxruntime": "pass"})


def test_list_and_doctor(tmp_path):
    listed = json.loads(cli("list", "--json", cwd=tmp_path).stdout)
    assert "gather_nd" in [entry["op"] for entry in listed]
    assert "c_allreduce_sum" in cli("list", cwd=tmp_path).stdout
    done = trt_ut("doctor", cwd=tmp_path)
    assert done.returncode == 0 and "ok   onnxruntime" in done.stdout
