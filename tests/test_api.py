"""Running from Python, and what it takes to add a kind of target."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import CASES, results_in
from test_scan import scale_module
from warm import shared_workers

import trt_ut as t
from trt_ut.cli import scan
from trt_ut.core.options import Options
from trt_ut.engine.target import Target
from trt_ut.generate.candidates import Candidate, Candidates
from trt_ut.targets import choose


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with shared_workers():
        yield


def test_one_case():
    verdict = t.check_case(CASES / "onnxruntime" / "cumsum_reverse.json", "onnxruntime")
    assert verdict.outcome is t.Outcome.MISMATCH and verdict.difference.kind == "values"
    assert t.check_case(t.load_case(CASES / "healthy" / "conv2d.json")).outcome == "pass"


def test_one_op_by_name_leaves_no_file(tmp_path):
    result = t.scan_op("gather_nd", "onnxruntime", examples=3)
    assert result.passed and result.ops[0].outcomes[t.Outcome.PASS] == 3
    assert list(tmp_path.iterdir()) == []


def test_one_class_with_its_finding_and_a_report():
    result = t.scan_op(scale_module("none", "build"), "faulty", examples=6, report="out")
    (finding,) = result.findings
    assert not result.passed and result.summary == "Failed: 1 new finding"
    assert t.check_case(result.cases[finding.id], "faulty").outcome is finding.outcome
    assert results_in("out")["findings"][0]["id"] == finding.id


def test_nothing_judged_is_no_pass():
    assert not t.scan_op(scale_module("decline"), "faulty", examples=1).passed


@pytest.mark.parametrize(
    ("op", "keywords", "message"),
    [
        ("gahter", {}, "Nearest: gather"),
        ("relu", {"examples": 0}, "examples '0'"),
        ("relu", {"precisions": ["half"]}, "precision 'half'"),
        ("relu", {"backend": "tvm"}, "unknown backend"),
    ],
)
def test_wrong_arguments_are_named(op, keywords, message):
    with pytest.raises(t.UsageError, match=message):
        t.scan_op(op, **keywords)


def test_a_kind_of_target_needs_only_its_own_module_and_a_place_in_the_list(monkeypatch):
    class Stored(Candidates):
        def _pool(self, number):
            return [Candidate(t.load_case(self._key))]

    class CaseFile(Target):
        def __init__(self, path):
            self.op, self.name, self.path = path.stem, "stored", path

        def candidates(self):
            return Stored(None, self.path)

    kind = SimpleNamespace(
        claims=lambda path: path.suffix == ".json", load=lambda path, _: [CaseFile(path)]
    )
    monkeypatch.setattr(choose, "KINDS", [kind, *choose.KINDS])
    given = SimpleNamespace(
        paths=[CASES / "onnxruntime" / "cumsum_reverse.json"],
        processes=1,
        tx=[],
        junitxml=None,
        began=0.0,
    )
    assert scan.run(Options(backend=("onnxruntime",), report="out"), given) == 1
    assert [each["op"] for each in results_in("out")["findings"]] == ["cumsum_reverse"]


def test_the_console_script():
    script = Path(sys.executable).with_name("trt-ut")
    assert subprocess.check_output([script, "--version"], text=True) == f"trt_ut {t.__version__}\n"
