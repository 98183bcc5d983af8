"""The page of a `model` run: what it begins with, its graph and its plot."""

import itertools

import numpy as np
import pytest
from helpers import chain, cli, start
from hypothesis import given, settings
from hypothesis import strategies as st
from test_page_reading import OPEN_FOLDS, TOO_WIDE

from trt_ut.core.outcomes import Outcome
from trt_ut.core.program import Place
from trt_ut.core.results import Culprit, Finding, Node, OpResult, Results
from trt_ut.report.drawing import laid_out
from trt_ut.report.html import render_html
from trt_ut.report.listing import list_findings
from trt_ut.report.opening import opening_of
from trt_ut.triage.surroundings import surroundings

expect = pytest.importorskip("playwright.sync_api", reason="needs the dev extra").expect

X = np.linspace(-1, 1, 16, dtype=np.float32).reshape(2, 8)
WEIGHTS = {"w": np.random.default_rng(0).normal(0, 0.4, (8, 8)).astype(np.float32)}
PRODUCT, SMOOTH = ("matmul_v2", {}, {"Y": ["w"]}), [("sin", {}), ("tanh", {})]
# Of each box and text in a graph: its place on the screen, and the text's size there.
DRAWN = """svg => [...svg.querySelectorAll('rect, text')].map(node => ({
    tag: node.tagName, remark: node.matches('.remark'), ...node.getBoundingClientRect().toJSON(),
    size: parseFloat(getComputedStyle(node).fontSize) * node.getScreenCTM().a }))"""


@pytest.fixture(scope="module")
def two_faults(tmp_path_factory):
    """Paddle2ONNX gets the reversed sum and the long roll wrong."""
    first, second = (
        ("cumsum", {"axis": 1, "reverse": True}),
        ("roll", {"axis": [1], "shifts": [11]}),
    )
    steps = [*SMOOTH, PRODUCT, first, PRODUCT, *SMOOTH * 6, second, *SMOOTH]
    (net := tmp_path_factory.mktemp("model") / "net").mkdir()
    with start() as executor:
        executor.prepare(chain(X, *steps, weights=WEIGHTS)).job.model.write(net)
    done = cli("model", net, "--backend=onnxruntime", "--precision=fp16", cwd=net.parent)
    assert done.returncode == 1, done.stderr
    return net.parent / "trt-ut-report/index.html"


def apart(a, b):
    sideways = a["right"] <= b["left"] or b["right"] <= a["left"]
    return sideways or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def assert_legible(graph, width):
    drawn, frame = graph.evaluate(DRAWN), graph.bounding_box()
    boxes = [each for each in drawn if each["tag"] == "rect" or each["remark"]]
    names = [each for each in drawn if each["tag"] == "text" and not each["remark"]]
    assert min(each["size"] for each in names) >= 11
    assert all(itertools.starmap(apart, itertools.combinations(boxes, 2)))
    assert max(each["right"] for each in drawn) <= frame["x"] + frame["width"] <= width
    for box, name in zip((each for each in boxes if not each["remark"]), names, strict=True):
        assert box["left"] < name["left"] < name["right"] < box["right"]


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
def test_a_model_with_two_faults_can_be_read_and_followed(visit, two_faults, size):
    page = visit(two_faults, size=size)
    opening = page.inner_text("body").split("\n")[:4]
    assert opening[:2] == ["net has 2 faults on onnxruntime", "Next steps"]
    assert [line.partition(":")[0] for line in opening[2:]] == ["cumsum at op 4", "roll at op 18"]
    for part in ("h1", "#steps", "#tensorrt", "#findings"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.evaluate(OPEN_FOLDS)
    for op, index in (("cumsum", 4), ("roll", 18)):
        page.get_by_role("link", name=f"{op} at op {index}").click()
        finding = page.locator(".finding[open]")
        expect(finding).to_contain_text(f"net: {op} at op {index}, output t{index - 1}")
        expect(finding.locator("summary")).to_be_in_viewport()
        expect(finding.locator(".graph .fault text")).to_have_text([op, f"op {index}"])
        assert_legible(finding.locator(".graph"), size[0])
        assert page.evaluate(TOO_WIDE) == []
    graph = page.locator(".finding[data-op=cumsum] .graph")
    expect(graph.locator("g.weight text")).to_have_text(["w", "weight"])
    expect(graph.locator("path.weight")).to_have_count(2)
    bars = page.locator(".depths .bar div").evaluate_all("all => all.map(e => e.offsetWidth)")
    assert len(bars) == 8 and 0 < 2 * bars[0] < bars[1]  # the sum lies between the first two


def test_a_filter_that_a_link_sets_can_be_cleared(visit, two_faults):
    page = visit(two_faults, "#findings?op=roll")
    expect(page.locator(".line:visible")).to_have_count(1)
    page.get_by_role("button", name="Clear filters").click()
    expect(page.locator(".line:visible")).to_have_count(2)
    expect(page.locator("#filters")).to_be_hidden()


def model(*findings, cells=("fp32 pass",), complete=True, gpu=False, **fields):
    counts = {}
    for precision, outcome in map(str.split, cells):
        counts.setdefault(f"{precision}/dynamic", {})[Outcome(outcome)] = 1
    backend = "paddle-trt" if gpu else "onnxruntime"
    outcomes = {outcome: 1 for each in counts.values() for outcome in each}
    op = OpResult(op="net", backend=backend, model=True, cells=counts, outcomes=outcomes, **fields)
    versions = {"tensorrt": "8.5.3"} if gpu else {}
    return Results(
        backends=[backend], versions=versions, ops=[op], findings=[*findings], complete=complete
    )


def fault(status="new", **culprit):
    names = {"op": "gelu", "target": "net", "backend": "onnxruntime", "id": "gelu-1"}
    return Finding(outcome=Outcome.MISMATCH, status=status, culprit=Culprit(**culprit), **names)


def test_the_widest_graph_fits_a_phone(visit, tmp_path):
    place = Place(12345, "%1", block="the body of op 7")
    nodes = [Node("pd_op." + "w" * 60, [*range(n)], True, place=place) for n in range(20)]
    page = tmp_path / "index.html"
    page.write_text(render_html(model(fault(ops=["gelu"], graph=nodes)), {}))
    assert_legible(visit(page, "#finding-gelu-1", size=(390, 844)).locator(".graph"), 390)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sets(st.integers(0, 9), max_size=3), min_size=2, max_size=10))
def test_each_source_has_an_edge_and_no_two_share_a_stretch_of_a_lane(reads):
    nodes = [Node(str(n), sorted(s for s in each if s < n)) for n, each in enumerate(reads)]
    edges, lanes = laid_out(nodes).edges, []
    assert len(edges) == sum(len(node.sources) for node in nodes)
    for source, path in edges:
        if "H" in path:
            _, top, x, bottom = path.translate(str.maketrans("MHV", "   ")).split()[:4]
            lanes.append((source.op, x, range(int(top), int(bottom))))
    for (one, x, rows), (other, other_x, other_rows) in itertools.combinations(lanes, 2):
        assert one == other or x != other_x or not set(rows) & set(other_rows)


def test_the_far_reader_of_a_culprits_weight_is_drawn():
    nodes = surroundings(chain(X, PRODUCT, *SMOOTH * 50, PRODUCT, weights=WEIGHTS), [0])
    assert (nodes[0].op, nodes[0].readers, len(nodes)) == ("w", 2, 10)
    readers = [(node.op, node.at_fault) for node in nodes if 0 in node.sources]
    assert readers == [("matmul_v2", True), ("matmul_v2", False)]


BOTH, BRANCH = ("fp32 pass", "fp16 pass"), "the true branch of op 3"


@pytest.mark.parametrize(
    ("results", "headline", "steps"),
    [
        (model(), "net passed in fp32 on onnxruntime", ["on the GPU", "--precision fp16"]),
        (model(cells=BOTH, gpu=True), "net passed in fp32 and fp16 on paddle-trt", ["Nothing"]),
        (
            model(cells=("fp32 pass", "fp16 skipped"), gpu=True),
            "net passed in fp32 on paddle-trt; not all was judged in fp16 on paddle-trt",
            ["what was not judged"],
        ),
        (
            model(cells=["fp32 declined"]),
            "net: Nothing was tested: no case was judged in net",
            ["no pass"],
        ),
        (model(complete=False), "net: Unfinished: nothing new in 1 case", ["no pass"]),
        (
            model(unjudged=[BRANCH]),
            "net showed no new fault, but not all of it was judged",
            [f"inputs that reach {BRANCH}"],
        ),
        (model(fault("preexisting", ops=["gelu"])), "net has no new fault", ["still has"]),
        (
            model(fault(ops=[], span=[Place(4), Place(9)]), unjudged=[BRANCH]),
            "net has at least 1 fault on onnxruntime",
            ["Between op 4 and op 9 the search was cut short", BRANCH],
        ),
        (
            model(fault(ops=["gelu"], places=[Place(4)], alike=[Place(9)])),
            "net has 1 fault on onnxruntime",
            ["gelu at op 4, op 9 write this part"],
        ),
        (
            model(fault(ops=["gelu"], passes=["a_pass"], workaround="config.delete_pass()")),
            "net has 1 fault on onnxruntime",
            ["a_pass apply its workaround, with which the whole model passed"],
        ),
        (
            model(fault(ops=["gelu"], no_workaround="dropping it could not be tried here: no GPU")),
            "net has 1 fault on onnxruntime",
            ["gelu dropping it could not be tried here, so write this part"],
        ),
        (
            model(cells=["fp16 skipped"], workaround="ops_run_float = ['exp']"),
            "net is wrong in fp16, through no converter's fault",
            ["Keep some ops in fp32"],
        ),
    ],
)
def test_the_opening_says_no_more_than_was_shown(results, headline, steps):
    opening = opening_of(results, list_findings(results)["new"])
    assert opening.headline == headline
    for step, part in zip(opening.steps, steps, strict=True):
        assert part in f"{step.subject} {step.text}"
