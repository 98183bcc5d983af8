"""index.html in a browser, for results that are made up to be odd."""

import base64
import shlex
import zlib
from pathlib import Path

import numpy as np
import pytest

from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.features import Feature, Value
from trt_ut.core.files import load_case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import (
    Element,
    Finding,
    KnownBugStatus,
    OpResult,
    Replayed,
    Results,
    Shrinking,
    Trigger,
    decode,
)
from trt_ut.oracle.compare import Expectation, describe
from trt_ut.report.display import element_error, rounded_up, tensor_text
from trt_ut.report.html import render_html
from trt_ut.report.packing import pack_files

expect = pytest.importorskip("playwright.sync_api", reason="needs the dev extra").expect

CASES = Path(__file__).parent / "data" / "cases"


@pytest.fixture
def show(visit, tmp_path):
    def show(results, cases=None, fragment=""):
        path = tmp_path / "index.html"
        path.write_text(render_html(results, cases or {}), encoding="utf-8")
        return visit(path, fragment)

    return show


def mismatch(expected, actual, op="cumsum", name="out", **fields):
    """A finding and its case, from the real comparison."""
    expected, actual = np.asarray(expected), np.asarray(actual)
    case = Case(
        ops=[OpConfig(op, {"X": ["x"]}, {"Out": [name]}, {"axis": -1, "reverse": True})],
        outputs=[name],
        feeds=[{"x": expected}],
        profile={"x": ShapeRange(*[expected.shape] * 3)},
    )
    expectation = Expectation(case, 0, {name: expected}, {}, {name: expected.dtype.name})
    difference, _ = expectation.compare({name: actual})
    fields = {"id": "one", "summary": describe(difference), "stage": "run", **fields}
    return Finding(op=op, outcome=Outcome.MISMATCH, difference=difference, **fields), case


def op_result(op, backend, cells, **fields):
    totals = {}
    for counts in cells.values():
        for outcome, count in counts.items():
            totals[Outcome(outcome)] = totals.get(outcome, 0) + count
    return OpResult(op=op, backend=backend, cells=cells, outcomes=totals, **fields)


def two_backends():
    trt, ort = "paddle-trt", "onnxruntime"
    x = np.arange(-4, 8, dtype=np.float32).reshape(3, 4) / 2
    wrong, wrong_case = mismatch(
        x[:, ::-1].cumsum(1)[:, ::-1],
        x.cumsum(1),
        id="cumsum-3fa2",
        backend=trt,
        count=5,
        case="findings/cumsum-3fa2.json",
        reproducer="findings/cumsum-3fa2.py",
        trigger=Trigger(statement="needs reverse=True; passes with reverse=False"),
        shrinking=Shrinking(runs=31, seconds=4.2, finished=True),
        elsewhere={ort: Outcome.PASS},
        blame="Paddle's TensorRT converter",
    )
    crash = Finding(
        op="index_select",
        outcome=Outcome.CRASH,
        id="index_select-77",
        backend=trt,
        status="known",
        bug="negative-dim",
        cause="a negative dim reaches TensorRT",
        summary="SIGSEGV during build",
        stage="build",
        log="[error] Parameter check failed: axis >= 0",
        precision="fp16",
        flaky=True,
        shrinking=Shrinking(runs=9, seconds=90),
    )
    bug = KnownBugStatus(
        bug=crash.bug, cause=crash.cause, outcome=Outcome.CRASH, share=0.25, status="reproduced"
    )
    passing = {"fp32/dynamic": {"pass": 9}, "fp16/dynamic": {"pass": 8}, "fp32/static": {"pass": 8}}
    ops = [
        op_result("relu", trt, passing, tolerance_used={"fp32": 0.0, "fp16": 0.37}),
        op_result("relu", ort, passing),
        op_result("cumsum", trt, {"fp32/dynamic": {"pass": 20, "mismatch": 5}}),
        op_result("cumsum", ort, passing, warnings=["the attribute flatten never varied"]),
        op_result("index_select", trt, {"fp16/dynamic": {"pass": 7, "crash": 1}}, known_bugs=[bug]),
        op_result(
            "mish",
            trt,
            {"fp32/dynamic": {"blocked": 12}, "fp32/static": {"declined": 3}},
            reasons={"blocked": {"the engine holds a plugin": 12}, "declined": {"left out": 3}},
        ),
    ]
    results = Results(
        backends=[trt, ort],
        seed=41,
        gpu="NVIDIA H200",
        versions={"paddle": "2.6.2", "tensorrt": "8.5.3"},
        notes=["Paddle's own GPU kernels do not work on NVIDIA H200"],
        shards=["2/8"],
        ops=ops,
        findings=[crash, wrong],
    )
    crash_case = load_case(CASES / "paddle-trt" / "index_select_negative_dim.json")
    return results, {wrong.id: wrong_case, crash.id: crash_case}


def test_an_op_has_a_row_for_each_backend_and_the_worst_op_is_first(show):
    page = show(*two_backends())
    expect(page.locator("h1")).to_have_text("Failed: 1 new finding; not judged: mish on paddle-trt")
    for fact in ("paddle-trt, onnxruntime", "NVIDIA H200", "seed 41", "tensorrt 8.5.3", "2/8"):
        expect(page.locator("#run")).to_contain_text(fact)
    expect(page.locator(".notice:visible")).to_contain_text("GPU kernels do not work")
    ops = ["cumsum", "cumsum", "mish", "index_select", "relu", "relu"]
    expect(page.locator(".row .op")).to_have_text(ops)
    expect(page.locator(".row")).to_contain_text(
        [
            "failed 1 finding 20 pass 5 mismatch",
            "flatten never varied",
            "12 blocked the engine holds a plugin",
            "25% of candidates",
            "37% in fp16",
        ]
    )
    page.get_by_label("backend").select_option("onnxruntime")
    expect(page.locator(".row:visible .name")).to_have_text(
        ["cumsum onnxruntime", "relu onnxruntime"]
    )
    expect(page.get_by_text("No new finding matches")).to_be_visible()


def test_a_line_of_one_cause_follows_the_filters_to_where_only_shrinking_saw_it(show):
    cells = {"fp32/dynamic": 1, "fp32/static": 0}
    other = Finding(op="b", outcome=Outcome.CRASH, id="b", cells=cells)
    page = show(Results(findings=[Finding(op="a", outcome=Outcome.TIMEOUT, others=[other])]))
    expect(page.locator(".line > summary")).to_have_text("a, b timeout crash 2 cases")
    page.get_by_label("mode").select_option("static")
    expect(page.locator(".line > summary .op")).to_have_text("b")
    expect(page.locator(".line > summary .cases")).to_have_text("while shrinking")


def test_cases_on_the_cpu_do_not_count_as_a_test_of_tensorrt(show):
    results, _ = two_backends()
    results.ops = [op for op in results.ops if op.backend == "onnxruntime" or op.op == "mish"]
    text = "TensorRT was not tested: no case was judged on it, 12 blocked."
    expect(show(results).locator("#tensorrt")).to_have_text(text)


def test_a_finding_shows_its_evidence_and_its_entry_is_copied(show):
    page = show(*two_backends())
    finding = page.locator("#finding-cumsum-3fa2")
    expect(finding.locator("figure")).to_have_count(0)
    finding.locator("summary").click()
    expect(finding.locator("figure:visible")).to_have_count(3)
    text = finding.inner_text()
    for part in ("5 cases", "needs reverse=True", "Shrunk in 31 runs", "onnxruntime pass"):
        assert part in text
    assert "Paddle's TensorRT converter" in text
    assert "cumsum(X=x, axis=-1, reverse=True)" in text
    finding.locator(".grid div").first.hover()
    expect(finding.locator(".readout")).to_contain_text("At [0, 0]: expected -5, actual -2")
    links = [link.get_attribute("href") for link in finding.locator("a[download]").all()]
    assert links == ["findings/cumsum-3fa2.json", "findings/cumsum-3fa2.py"]
    finding.get_by_label("Copy: Accept").click()
    expect(finding.get_by_label("Copy: Accept")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "python -m trt_ut baseline accept REPORT cumsum-3fa2"


def test_an_address_opens_a_crash_with_its_log(show):
    page = show(*two_backends(), fragment="#finding-index_select-77")
    text = page.locator(".finding[open]").inner_text()
    for part in ("flaky", "axis >= 0", "smallest case so far", "a negative dim", "dim=-1"):
        assert part in text


RANK_5 = np.arange(2 * 2 * 2 * 30 * 40, dtype=np.float32).reshape(2, 2, 2, 30, 40)


@pytest.mark.parametrize(
    ("expected", "actual", "cells", "wrong", "text"),
    [
        (1.0, 1.5, 1, 1, "At []: expected 1, actual 1.5"),
        ([1.0, 2.0], [1.0, 2.03125], 2, 1, "Smallest that would pass\t0.0157"),
        ([0.0], [1.6], 1, 1, "No sensible tolerance would pass. The worst error is over a million"),
        ([np.nan, np.inf, 1, -np.inf], [np.nan, np.inf, np.nan, np.inf], 4, 2, "No tolerance"),
        ([[True, False]], [[True, True]], 2, 1, "expected false, actual true"),
        ([2**62, 7], [2**62 + 1, 7], 2, 1, "actual 4611686018427387905, error 1,"),
        ([3e38, 0.0], [-1e308, 0.0], 2, 1, "1 of 2 values wrong"),
        (RANK_5, RANK_5 * (RANK_5 != 9000), 576, 1, "At [1, 1, 1, 15, 0]: expected 9000"),
        (np.zeros((0, 3)), np.zeros((3, 0)), 0, 0, "no elements"),
        (1.0, [1.0], 0, 0, "Expected\t[] (a scalar)"),
        (np.int64([1]), np.int32([1]), 0, 0, "has the wrong dtype"),
    ],
    ids="scalar vector zero nan bool int64 huge rank-5 empty shape dtype".split(),
)
def test_every_kind_of_tensor_renders(show, expected, actual, cells, wrong, text):
    finding, case = mismatch(expected, actual)
    page = show(Results(findings=[finding]), {finding.id: case}, "#finding-one")
    expect(page.locator(".grid div")).to_have_count(3 * cells)
    expect(page.locator(".grid .wrong")).to_have_count(wrong)
    assert text in page.locator(".finding").inner_text()


@pytest.mark.parametrize(
    ("expected", "actual"),
    [(49_000_000, 49_000_001), (2**62, 2**62 + 1), (1.0, 1.00002), (4.9e7, 4.901e7)],
)
def test_two_values_that_differ_never_print_alike(show, expected, actual):
    finding, case = mismatch([expected], [actual])
    page = show(Results(findings=[finding]), {finding.id: case}, "#finding-one")
    expect(page.locator(".grid div")).to_have_count(3)
    wanted, got, _ = page.locator(".grid div").all_inner_texts()
    assert wanted != got and float(got) == pytest.approx(actual, rel=1e-4)


def test_an_error_just_over_its_allowance_does_not_print_as_that():
    element = Element([0], 1.0, 1.0010001, 0.001)
    assert element_error(element) == ("0.0010001", "0.001", "1.0001")


def test_the_users_text_stays_text(show):
    odd = "</script></pre><i id='marked' title=\"x\">&amp;{{ 7 * 7 }}"
    finding, case = mismatch([1.0], [2.0], op=odd, name=odd, id=odd, backend=odd, precision=odd)
    finding.log = odd + "\ud800"
    finding.blame = finding.case = odd
    finding.difference.window.actual = [[odd]]
    op = op_result(
        odd, odd, {odd: {"pass": 1}}, reasons={Outcome.BLOCKED: {odd: 1}}, problems=[odd]
    )
    op.reach = {Feature(odd): {Value(odd): 1}}
    results = Results(
        backends=[odd], ops=[op], findings=[finding], notes=[odd], errors=[odd], versions={odd: odd}
    )
    results.options = {odd: odd}
    page = show(results, {odd: case})
    expect(page.locator(".row .op")).to_have_text(odd)
    page.locator(".row a").click()
    page.locator(".finding summary").click()
    page.wait_for_url("**#entry-0?op=*")
    page.reload()
    expect(page.get_by_label("op", exact=True)).to_have_value(odd)
    expect(page.locator(".log")).to_contain_text(odd)
    expect(page.locator(".readout")).to_contain_text(odd)
    command = shlex.split(page.locator(".copyable pre").first.inner_text())
    assert command[4:] == [odd, "--backend", odd]
    page.evaluate("text => { location.hash = `finding-${text}?mode=${text}` }", odd)
    expect(page.locator("#unknown")).to_contain_text('no mode "</script></pre><i id=')
    expect(page.locator("#marked")).to_have_count(0)


@pytest.mark.parametrize(
    "path",
    ["../a.json", "a/../../b", "/a.json", "//host/a", "file:a", "javascript:f()", "a\\b", "%2e./a"],
)
def test_only_paths_inside_the_folder_are_linked(path):
    page = render_html(Results(findings=[Finding(op="a", outcome=Outcome.CRASH, case=path)]), {})
    assert f"<span>Case file: <code>{path}</code></span>" in page


def test_minimal_results_render(show):
    text = """{"format": 1, "backend": "paddle-trt", "seed": 0, "versions": {},
        "ops": [{"op": "cumsum", "engines": 25, "comparisons": 200,
                 "outcomes": {"pass": 20, "mismatch": 5}}],
        "findings": [{"op": "cumsum", "outcome": "mismatch", "known": false,
                      "case": "findings/cumsum-3fa2.json"}]}"""
    page = show(decode(text, Results))
    expect(page.locator(".row")).to_contain_text("failed 1 finding 20 pass 5 mismatch")
    expect(page.locator(".finding")).to_contain_text("The case file was not available")


def test_a_run_without_ops_says_what_happened(show):
    replayed = Replayed(
        file="a.json", backend="onnxruntime", outcome=Outcome.BLOCKED, detail="no kernel"
    )
    results = Results(complete=False, errors=["no GPU"], not_run=["relu"], replayed=[replayed])
    page = show(results)
    expect(page.locator("h1")).to_have_text("Not run in full: no GPU")
    expect(page.locator(".notice:visible b")).to_have_text(["Error", "Unfinished", "Not run"])
    assert "a.json onnxruntime blocked no kernel" in page.locator("#replayed").inner_text()


@pytest.mark.parametrize("shape", [(100_000,), (300, 300), (6,) * 5, (2,) * 9])
def test_large_tensors_are_cut(shape):
    text = tensor_text(np.full(shape, 0.1, np.float32))
    assert "..." in text and "0.1," in text and len(text) < 2000


def test_a_passing_tolerance_is_never_rounded_down():
    assert [rounded_up(value) for value in (0.12301, 0.25, 0.0)] == ["0.124", "0.25", "0"]


def test_the_page_carries_the_small_files_while_it_has_room():
    noise = np.random.default_rng(0).bytes
    files = {"large": bytes(1 << 20), **{f"{n}": noise(100_000 + n) for n in range(20)}, "a": b"a"}
    packed = pack_files(files)
    unpacked = zlib.decompress(base64.b64decode(packed.text))
    assert all(unpacked[start:end] == files[name] for name, (start, end) in packed.spans.items())
    assert list(packed.spans) == ["a", *"012345"]
    assert list(pack_files({"large": files["large"]}).spans) == []
