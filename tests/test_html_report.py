"""index.html, as a browser shows it."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.files import load_case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import (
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
from trt_ut.report.display import rounded_up, tensor_text
from trt_ut.report.html import render_html

playwright_api = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
expect, sync_playwright = playwright_api.expect, playwright_api.sync_playwright

CASES = Path(__file__).parent / "data" / "cases"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and "CI" not in os.environ:
        pytest.skip("chromium is not on PATH")
    assert chromium, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards, there must have been no console error and no other request."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, path = context.new_page(), tmp_path / "index.html"
    errors, requests = [], set()
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def show(results, cases=None, fragment=""):
        path.write_text(render_html(results, cases or {}), encoding="utf-8")
        page.goto(path.as_uri() + fragment)
        return page

    yield show
    context.close()
    assert errors == []
    assert requests == {path.as_uri()}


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
        replay="python -m trt_ut replay findings/cumsum-3fa2.json",
        known_bug_entry='KnownBug(\n    outcome="mismatch",\n)',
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
        known=True,
        cause="a negative dim reaches TensorRT",
        summary="SIGSEGV during build",
        stage="build",
        log="[error] Parameter check failed: axis >= 0",
        precision="fp16",
        flaky=True,
        shrinking=Shrinking(runs=9, seconds=90),
    )
    bug = KnownBugStatus(cause=crash.cause, outcome=Outcome.CRASH, share=0.25, status="reproduced")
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
        backend=trt,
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


def visible(page):
    ops = page.locator(".matrix tbody:visible th").all_inner_texts()
    return ops, page.locator(".finding:visible .op").all_inner_texts()


def test_the_page_opens_on_the_verdict_and_the_matrix(show):
    page = show(*two_backends())
    expect(page.locator("h1")).to_have_text("Failed: 1 new finding; not judged: mish on paddle-trt")
    for fact in ("paddle-trt, onnxruntime", "NVIDIA H200", "41", "tensorrt 8.5.3", "2/8"):
        expect(page.locator("header")).to_contain_text(fact)
    expect(page.locator(".notice")).to_contain_text("GPU kernels do not work")
    assert visible(page)[0] == ["cumsum", "mish", "index_select", "relu"]
    cumsum, mish, index_select, relu = page.locator(".matrix tbody").all_inner_texts()
    assert "failed" in cumsum and "passed" in cumsum and "flatten never varied" in cumsum
    assert "12 blocked the engine holds a plugin" in mish and "3 declined left out" in mish
    assert "not run" in mish
    assert "25% of candidates" in index_select
    assert "37%" in relu


def test_filters_and_search_narrow_ops_and_findings(show):
    page = show(*two_backends())
    page.get_by_role("radio", name="skipped").check()
    assert visible(page) == (["mish"], [])
    expect(page.get_by_text("No finding matches")).to_be_visible()
    page.get_by_role("radio", name="all").check()
    page.get_by_label("precision").select_option("fp16")
    assert visible(page) == (["cumsum", "index_select", "relu"], ["index_select"])
    page.get_by_label("outcome").select_option("mismatch")
    assert visible(page) == ([], [])
    page.get_by_label("precision").select_option("")
    assert visible(page) == (["cumsum"], ["cumsum"])
    page.get_by_label("outcome").select_option("")
    page.get_by_role("searchbox").fill("PARAMETER axis")
    assert visible(page) == ([], ["index_select"])
    page.get_by_role("searchbox").fill("plugin")
    page.keyboard.press("Enter")
    assert visible(page) == (["mish"], [])


def test_a_finding_opens_from_the_matrix(show):
    page = show(*two_backends())
    finding = page.locator("#finding-cumsum-3fa2")
    expect(finding.locator("figure")).to_have_count(0)
    page.get_by_label("backend").select_option("onnxruntime")  # hides the finding
    page.locator(".matrix a").first.click()
    expect(finding.locator("figure:visible")).to_have_count(3)
    text = finding.inner_text()
    for part in ("5 cases", "needs reverse=True", "Shrunk in 31 runs", "onnxruntime pass"):
        assert part in text
    assert "Paddle's TensorRT converter" in text
    assert "cumsum(X=x, axis=-1, reverse=True)" in text
    finding.locator(".grid div").first.hover()
    expect(finding.locator(".readout")).to_contain_text("At [0, 0]: expected -5, actual -2")
    links = [link.get_attribute("href") for link in finding.locator("a").all()]
    assert links == ["findings/cumsum-3fa2.json", "findings/cumsum-3fa2.py"]
    finding.get_by_label("Copy: Known-bug entry").click()
    expect(finding.get_by_label("Copy: Known-bug entry")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == 'KnownBug(\n    outcome="mismatch",\n)'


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
        ([1.0, 2.0], [1.0, 2.5], 2, 1, "Smallest that would pass\t0.25"),
        ([np.nan, np.inf, 1, -np.inf], [np.nan, np.inf, np.nan, np.inf], 4, 2, "No tolerance"),
        ([[True, False]], [[True, True]], 2, 1, "expected false, actual true"),
        ([2**62, 7], [2**62 + 1, 7], 2, 1, "actual 4611686018427387905, error 1,"),
        ([3e38, 0.0], [-1e308, 0.0], 2, 1, "1 of 2 values wrong"),
        (RANK_5, RANK_5 * (RANK_5 != 9000), 576, 1, "At [1, 1, 1, 15, 0]: expected 9000"),
        (np.zeros((0, 3)), np.zeros((3, 0)), 0, 0, "no elements"),
        (1.0, [1.0], 0, 0, "Expected\t[] (a scalar)"),
        (np.int64([1]), np.int32([1]), 0, 0, "has the wrong dtype"),
    ],
    ids="scalar vector nan bool int64 huge rank-5 empty shape dtype".split(),
)
def test_every_kind_of_tensor_renders(show, expected, actual, cells, wrong, text):
    finding, case = mismatch(expected, actual)
    page = show(Results(findings=[finding]), {finding.id: case})
    expect(page.locator(".grid div")).to_have_count(3 * cells)
    expect(page.locator(".grid .wrong")).to_have_count(wrong)
    assert text in page.locator(".finding").inner_text()


def test_the_users_text_stays_text(show):
    odd = "</script></pre><i id='marked' title=\"x\">&amp;{{ 7 * 7 }}"
    finding, case = mismatch([1.0], [2.0], op=odd, name=odd, id=odd, backend=odd, precision=odd)
    finding.log = odd + "\ud800"
    finding.replay = finding.known_bug_entry = finding.blame = finding.case = odd
    finding.difference.window.actual = [[odd]]
    op = op_result(
        odd, odd, {odd: {"pass": 1}}, reasons={Outcome.BLOCKED: {odd: 1}}, problems=[odd]
    )
    results = Results(ops=[op], findings=[finding], notes=[odd], errors=[odd], versions={odd: odd})
    page = show(results, {odd: case})
    expect(page.locator("#marked")).to_have_count(0)
    expect(page.locator(".matrix tbody th")).to_have_text(odd)
    expect(page.locator(".log")).to_contain_text(odd)
    expect(page.locator(".readout")).to_contain_text(odd)
    assert page.locator(".matrix a").get_attribute("href") == "#entry-0"


@pytest.mark.parametrize(
    "path",
    ["../a.json", "a/../../b", "/a.json", "//host/a", "file:a", "javascript:f()", "a\\b", "%2e./a"],
)
def test_only_paths_inside_the_folder_are_linked(path):
    page = render_html(Results(findings=[Finding(op="a", outcome=Outcome.CRASH, case=path)]), {})
    assert f"<li>Case: <code>{path}</code></li>" in page


def test_minimal_results_render(show):
    text = """{"format": 1, "backend": "paddle-trt", "seed": 0, "versions": {},
        "ops": [{"op": "cumsum", "engines": 25, "comparisons": 200,
                 "outcomes": {"pass": 20, "mismatch": 5}}],
        "findings": [{"op": "cumsum", "outcome": "mismatch", "known": false,
                      "case": "findings/cumsum-3fa2.json"}]}"""
    page = show(decode(text, Results))
    expect(page.locator(".matrix tbody")).to_contain_text("failed 20 pass 5 mismatch")
    expect(page.locator(".finding")).to_contain_text("The case file was not available")


def test_a_run_without_ops_says_what_happened(show):
    replayed = Replayed(
        file="a.json", backend="onnxruntime", outcome=Outcome.BLOCKED, detail="no kernel"
    )
    results = Results(complete=False, errors=["no GPU"], not_run=["relu"], replayed=[replayed])
    page = show(results)
    expect(page.locator("h1")).to_have_text("Not run in full: no GPU")
    expect(page.locator(".notice b")).to_have_text(["Error", "Unfinished", "Not run"])
    assert "a.json\tonnxruntime\tblocked\tno kernel" in page.locator("#replayed").inner_text()


@pytest.mark.parametrize("shape", [(100_000,), (300, 300), (6,) * 5, (2,) * 9])
def test_large_tensors_are_cut(shape):
    text = tensor_text(np.full(shape, 0.1, np.float32))
    assert "..." in text and "0.1," in text and len(text) < 2000


def test_a_passing_tolerance_is_never_rounded_down():
    assert [rounded_up(value) for value in (0.12301, 0.25, 0.0)] == ["0.124", "0.25", "0"]
