"""The page of each kind of run, in a browser. `visit` fails on any script error."""

import pytest
from helpers import CASES, cli, other_install, write_module
from test_gate import MODULE
from test_pir import source  # noqa: F401

expect = pytest.importorskip("playwright.sync_api", reason="needs the dev extra").expect

ORT = "--backend=onnxruntime"
FEW = ["--examples=3", "--shrink-budget=0"]
FAULTY = ["test_scale.py", "--backend=faulty", *FEW]
# Each with its exit code and a part that its page must have.
RUNS = {
    "ops": (["--op=cumsum", ORT, *FEW], 0, "#known"),
    "gate": ([*FAULTY, "--against=./base-python"], 1, "#preexisting"),
    "graphs": (["graphs", "--op=tanh", "--size=2", "--backend=faulty-op", *FEW], 1, "svg.graph"),
    "patterns": (["--op=conv_bn_fuse_pass", "--backend=paddle-passes", *FEW], 0, "#ops"),
    "model": (["model", CASES.parent / "models/encoder", ORT, "--precision=fp16"], 0, ".depths"),
    "replay": (["replay", CASES / "onnxruntime/cumsum_reverse.json", ORT], 1, "#replayed"),
    "merged": (["report", *(CASES.parent / "page" / name for name in ("new", "gate"))], 1, "#run"),
    "not-run": (["--op=relu", "--backend=faulty-source", "--paddle-source=empty"], 3, ".notice"),
    "coverage": (
        ["test_scale.py", "--backend=faulty-source", "--paddle-source=src", *FEW],
        1,
        "#converters",
    ),
}


@pytest.mark.parametrize("kind", RUNS)
def test_its_filters_links_and_findings_work(visit, source, tmp_path, kind):  # noqa: F811
    arguments, code, part = RUNS[kind]
    write_module(tmp_path, "scale", MODULE)
    other_install(tmp_path, FAULTY_SWAPS='{"build": "none"}')
    (tmp_path / "empty/python/paddle/tensorrt/impls").mkdir(parents=True)
    done = cli(*arguments, "--report=out", cwd=tmp_path)
    assert done.returncode == code, done.stdout + done.stderr
    page = visit(tmp_path / "out" / "index.html")
    expect(page.locator(part).first).to_be_attached()
    for name in page.locator(".finding").evaluate_all("all => all.map(each => each.id)"):
        page.evaluate("name => { location.hash = name }", name)
        expect(page.locator(f"#{name} .lines")).to_be_visible()
    for link in page.locator("nav a:visible").all():
        link.click()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
    if page.locator(".row").count():
        page.evaluate("location.hash = '?op=any'")  # on a model's page, this shows the filters
        page.get_by_label("op", exact=True).fill("no_such_op")
        expect(page.locator(".row:visible, .line:visible")).to_have_count(0)
        page.get_by_role("button", name="Clear filters").click()
        expect(page.locator(".row").first).to_be_visible()
