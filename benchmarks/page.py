"""The size of a large index.html, and the time that Chromium takes to open it.

Run: python benchmarks/page.py [--keep index.html]
"""

from __future__ import annotations

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.features import Feature, Value
from trt_ut.core.files import dump_case
from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import OpConfig
from trt_ut.core.results import Finding, OpResult, Results, Shrinking, Trigger
from trt_ut.oracle.compare import Expectation, describe
from trt_ut.report.html import render_html
from trt_ut.report.reproducer import reproducer_script

OPS, FINDINGS, REPEATS = 200, 300, 5
MAX_MEGABYTES, MAX_SECONDS = 13, 2
SHAPE = (2, 3, 32, 32)
CELLS = [f"{p}/{mode}" for p in ("fp32", "fp16", "int8") for mode in ("dynamic", "static")]
REACH = {Feature(f"attribute_{n}"): {Value([n, k]): k % 3 for k in range(6)} for n in range(20)}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
OPEN_FINDING = """new Promise(done => {
    new MutationObserver(() => done()).observe(document.querySelector('.heat'), {childList: true});
    document.querySelector('.finding summary').click();
})"""


def failure(number: int) -> tuple[Finding, Case]:
    """A mismatch in float64, whose numbers are the longest, with a full window and a long log."""
    op, rng = f"op_{number % OPS}", np.random.default_rng(number)
    expected, actual = rng.normal(size=(2, *SHAPE))
    case = Case(
        ops=[OpConfig(op, {"X": ["x"]}, {"Out": ["out"]}, {"axis": -1, "reverse": True})],
        outputs=["out"],
        feeds=[{"x": expected}],
        profile={"x": ShapeRange(SHAPE, SHAPE, SHAPE)},
    )
    difference, _ = Expectation(case, 0, {"out": expected}, {}, {"out": "float64"}).compare(
        {"out": actual}
    )
    assert difference is not None
    finding = Finding(
        op=op,
        outcome=Outcome.MISMATCH,
        id=f"{op}-{number}",
        backend="paddle-trt",
        case=f"findings/{op}-{number}.json",
        reproducer=f"findings/{op}-{number}.py",
        count=len(CELLS),
        cells=dict.fromkeys(CELLS, 1),
        summary=describe(difference),
        log=f"[error] {'a line of the log ' * 4}\n" * 60,
        difference=difference,
        trigger=Trigger(statement="needs reverse=True; passes with reverse=False"),
        shrinking=Shrinking(runs=40, seconds=30),
    )
    return finding, case


def large_page() -> str:
    failures = [failure(number) for number in range(FINDINGS)]
    ops = [
        OpResult(
            op=f"op_{number}",
            backend="paddle-trt",
            outcomes={Outcome.PASS: 18, Outcome.MISMATCH: 6, Outcome.DECLINED: 6},
            cells={
                cell: {Outcome.PASS: 3, Outcome.MISMATCH: 1, Outcome.DECLINED: 1} for cell in CELLS
            },
            reasons={Outcome.DECLINED: {f"op_{number} was left to Paddle": 6}},
            tolerance_used={"fp32": 0.1, "fp16": 0.4, "int8": 0.9},
            reach=REACH,
        )
        for number in range(OPS)
    ]
    results = Results(backends=["paddle-trt"], ops=ops, findings=[found for found, _ in failures])
    files = {found.case: dump_case(case).encode() for found, case in failures}
    for found, case in failures:
        files[found.reproducer] = (reproducer_script(found, case) or "").encode()
    return render_html(results, {found.id: case for found, case in failures}, files)


def open_times(path: Path, chromium: str) -> tuple[float, float]:
    """Median seconds until the page is painted, and until a finding's heat maps are."""
    pages, findings = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for _ in range(REPEATS):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.absolute().as_uri())
            page.evaluate(PAINTED)
            opened = time.perf_counter()
            page.evaluate(OPEN_FINDING)
            page.evaluate(PAINTED)
            pages.append(opened - start)
            findings.append(time.perf_counter() - opened)
            page.close()
        browser.close()
    return statistics.median(pages), statistics.median(findings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="write the page here and keep it")
    keep = parser.parse_args().keep
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        path = keep or Path(folder, "index.html")
        megabytes = path.write_bytes(large_page().encode()) / 1e6
        page, finding = open_times(path, chromium)
    print(f"{OPS} ops, {FINDINGS} findings: {megabytes:.1f} MB (limit {MAX_MEGABYTES})")
    print(f"the page opens in {page:.2f} s (limit {MAX_SECONDS}), a finding in {finding:.2f} s")
    return int(megabytes >= MAX_MEGABYTES or page >= MAX_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
