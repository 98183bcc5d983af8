"""Bytecode, the browser in which the report's page is tested, and a recorded report for it."""

import compileall
import functools
import gc
import os
import shutil

import pytest
from helpers import FAULTY, ROOT, cli, results_in, start

import trt_ut

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

gc.set_threshold(50_000)  # at Python's own, a sixth of a scan in this process goes to the collector


@pytest.fixture(scope="session", autouse=True)
def _bytecode():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile these anew."""
    for folder in (*trt_ut.__path__, ROOT / "test_cases", FAULTY):
        compileall.compile_dir(folder, quiet=2)


@pytest.fixture(scope="module")
def executor():
    """With the reference alone. A module that needs backends has its own."""
    with start() as running:
        yield running


@pytest.fixture
def one_batch(monkeypatch):
    """Of the fresh cases on which a scan in this process tries its triggers."""
    monkeypatch.setattr("trt_ut.engine.proving._BATCHES", 1)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and "CI" not in os.environ:
        pytest.skip("chromium is not on PATH")
    assert chromium, "CI needs chromium on PATH"
    api.expect.set_options(timeout=30_000)
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a page in a new tab. It must give no console error, and request nothing else."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True)
    errors, requests, opened = [], set(), set()
    context.on("console", lambda message: errors.append(message.text))
    context.on("weberror", lambda error: errors.append(str(error.error)))
    context.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def visit(path, fragment="", size=(1280, 720), scheme="light"):
        page = context.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.emulate_media(color_scheme=scheme)
        opened.add(path.as_uri())
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    context.close()
    assert errors == []
    assert requests == opened


@pytest.fixture(scope="session")
def downloaded(tmp_path_factory):
    """The recorded runs as one report, in another place than the one where it was made."""
    runs = sorted(each.parent for each in (ROOT / "tests/data/page").glob("*/results.json"))
    runner = tmp_path_factory.mktemp("runner")
    assert cli("report", *runs, "--report", runner / "report", cwd=runner).returncode == 1
    return (runner / "report").rename(tmp_path_factory.mktemp("home") / "it's here #1")


@pytest.fixture(scope="session")
def recorded(downloaded):
    """Its results, with `every` finding in one list."""
    results = results_in(downloaded)
    results["every"] = [each for found in results["findings"] for each in (found, *found["others"])]
    return results


@pytest.fixture
def report(visit, downloaded):
    return functools.partial(visit, downloaded / "index.html")
