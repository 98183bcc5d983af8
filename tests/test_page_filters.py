"""The filters and the address of the page, mostly of a recorded report."""

import fnmatch
import itertools
import re

import pytest
from helpers import ROOT, cli, results_in

from trt_ut.core.outcomes import Outcome
from trt_ut.core.results import Finding, OpResult, Results
from trt_ut.report.html import render_html

expect = pytest.importorskip("playwright.sync_api", reason="needs the dev extra").expect
LATER = "async () => { for (let n = 0; n < 8; n++) await new Promise(requestAnimationFrame) }"


def left(page):
    """The ids of the findings that the filters leave, folded away or not."""
    ids = page.locator(".finding:not([hidden])").evaluate_all("all => all.map(each => each.id)")
    return {each.removeprefix("finding-") for each in ids}


def ops(page):
    return set(page.locator(".row:visible .op").all_inner_texts())


def choose(page, **values):
    for name, value in values.items():
        page.get_by_label(name, exact=True).select_option(value)


def at(page, fragment):
    expect(page).to_have_url(re.compile(rf"index\.html{re.escape(fragment)}$"))


def test_a_finding_matches_wherever_it_was_seen_and_the_counts_follow(report, recorded):
    page, beyond_its_case = report(), set()
    everything = sum(n for op in recorded["ops"] for n in op["outcomes"].values())
    choices = (["", "fp32", "fp16"], ["", "dynamic", "static"], ["", "mismatch", "crash"])
    for precision, mode, outcome in itertools.product(*choices):
        choose(page, precision=precision, mode=mode, outcome=outcome)
        cells = f"{precision or '*'}/{mode or '*'}"
        wanted = [
            found
            for found in recorded["every"]
            if fnmatch.filter(found["cells"], cells) and outcome in ("", found["outcome"])
        ]
        assert left(page) == {found["id"] for found in wanted}
        beyond_its_case |= {
            (precision, outcome)
            for found in wanted
            if not fnmatch.fnmatch(f"{found['precision']}/{found['mode']}", cells)
        }
        cases = sum(
            n
            for op in recorded["ops"]
            for cell in fnmatch.filter(op["cells"], cells)
            for name, n in op["cells"][cell].items()
            if outcome in ("", name)
        )
        assert sum(map(int, page.locator(".cell b:visible").all_inner_texts())) == cases
        heading = rf"{len(ops(page))}( of \d+)? ops, {cases}( of {everything})? cases"
        expect(page.locator("#ops .shown")).to_have_text(re.compile(f"^{heading}$"))
    assert {("fp16", "mismatch"), ("fp16", "crash")} <= beyond_its_case


def test_a_choice_says_how_many_ops_or_cases_it_would_leave(report, recorded):
    page = report("#?op=cumsum")
    (cumsum,) = (op for op in recorded["ops"] if op["op"] == "cumsum")
    choices = page.locator("select option").all_text_contents()
    assert f"mismatch ({cumsum['outcomes']['mismatch']} cases)" in choices
    assert {"failed (1 op)", "passed (0 ops)", "crash (0 cases)"} <= set(choices)


def test_a_findings_count_follows_the_filters(report, recorded):
    found = next(f for f in recorded["every"] if sum(map(bool, f["cells"].values())) > 1)
    cell, part = next((cell, n) for cell, n in found["cells"].items() if n)
    page = report("#?precision={}&mode={}".format(*cell.split("/")))
    cases = page.locator(f"#finding-{found['id']} .cases")
    expect(cases).to_have_text(f"{part} of {found['count']} cases")


def test_the_op_filter_takes_names_and_patterns_as_the_command_line_does(report, recorded):
    page, names = report(), [op["op"] for op in recorded["ops"]]
    exact = ["sum", "max", "cumsum", "CUMSUM", "cumsum softmax", "cumsum,softmax"]
    patterns = ["*sum", "*max", "reduce_m??", "[cs]*", "[!a-r]*", "[z-a]*", "(", ".*", "\\"]
    for text in (*exact, *patterns):
        page.get_by_label("op", exact=True).fill(text)
        wanted = {name for each in re.split("[ ,]", text) for name in fnmatch.filter(names, each)}
        assert ops(page) == wanted, text
        assert left(page) == {each["id"] for each in recorded["every"] if each["op"] in wanted}


@pytest.mark.parametrize("text", ["cumsum", "*_max", "reduce_m[a-z]?", "cumsum softmax"])
def test_no_keystroke_of_an_op_filter_hides_what_it_is_heading_for(report, recorded, text):
    page, names = report(), [op["op"] for op in recorded["ops"]]
    wanted = set(fnmatch.filter(names, text.split()[0]))
    for key in text:
        page.get_by_label("op", exact=True).press_sequentially(key)
        assert wanted and wanted <= ops(page)
    assert ops(page) == {name for each in text.split() for name in fnmatch.filter(names, each)}


def test_a_search_looks_in_logs_and_reasons_and_one_control_clears_all(report, recorded):
    page = report()
    page.get_by_role("searchbox").fill("FREEZENETWORK analysispredictor")
    page.keyboard.press("Enter")
    wanted = [found for found in recorded["every"] if "FreezeNetwork" in found["log"]]
    assert wanted and left(page) == {found["id"] for found in wanted}
    assert ops(page) == {found["op"] for found in wanted}
    page.get_by_label("op", exact=True).fill("cumsum")
    choose(page, status="passed", precision="fp16", mode="static", outcome="blocked")
    expect(page.get_by_text("No op matches")).to_be_visible()
    page.get_by_role("button", name="Clear filters").click()
    at(page, "#")
    assert (len(left(page)), len(ops(page))) == (len(recorded["every"]), len(recorded["ops"]))


def test_a_finding_of_older_results_matches_where_its_op_failed_so(visit, tmp_path):
    cli("report", ROOT / "tests/data/release-0.1/report", "--report=.", cwd=tmp_path)
    page = visit(tmp_path / "index.html", "#?mode=static")
    (new,) = (found for found in results_in(tmp_path)["findings"] if found["status"] == "new")
    assert new["mode"] == "dynamic" and new["id"] in left(page)
    expect(page.locator("#findings .what")).to_contain_text("got 2.1385767, expected 1.1385767")


def test_reload_back_and_forward_keep_the_filters_and_the_open_finding(report, recorded):
    first, second, *_ = (f"finding-{f['id']}" for f in recorded["findings"] if f["op"] == "cumsum")
    page, opened = report(), lambda: page.locator(".finding[open]")
    page.get_by_label("op", exact=True).press_sequentially("cum*")
    choose(page, outcome="mismatch")
    for anchor in (first, second):
        page.locator(f"#{anchor} summary").click()
        at(page, f"#{anchor}?op=cum*&outcome=mismatch")
    page.reload()
    expect(opened()).to_have_id(second)
    assert ops(page) == {"cumsum"}
    page.go_back()
    expect(opened()).to_have_id(first)
    page.go_back()
    expect(opened()).to_have_count(0)
    page.go_back()
    at(page, "#?op=cum*")
    page.go_back()  # the four keystrokes are one step
    expect(page.get_by_label("op", exact=True)).to_have_value("")
    page.go_forward()
    expect(page.get_by_label("op", exact=True)).to_have_value("cum*")


def test_back_and_reload_return_to_the_place(report):
    page = report(size=(1100, 500))
    row = page.locator(".row[data-op=softmax]")
    row.locator(".op").click()
    row.locator("a").evaluate("link => link.scrollIntoView({block: 'center'})")
    place = row.bounding_box()
    row.locator("a").click()
    expect(page.locator("#preexisting .line:visible").first).to_be_in_viewport()
    assert ops(page) == {"softmax"}
    page.go_back()
    expect(page.locator("#preexisting .line:visible")).to_have_count(0)
    assert row.bounding_box() == pytest.approx(place, abs=1)
    page.reload()
    assert row.bounding_box() == pytest.approx(place, abs=1)


@pytest.mark.parametrize("width", [390, 1400])
def test_a_long_report_keeps_the_place_though_it_is_laid_out_in_parts(visit, tmp_path, width):
    names, cells = [f"op_{n:03}" for n in range(120)], {"fp32/static": {Outcome.CRASH: 1}}
    results = Results(
        ops=[OpResult(op=name, cells=cells) for name in names],
        findings=[Finding(op=n, id=n, outcome=Outcome.CRASH, summary="a b " * 30) for n in names],
    )
    (tmp_path / "index.html").write_text(render_html(results, {}), encoding="utf-8")
    page = visit(tmp_path / "index.html", "#run", size=(width, 600))

    def top(locator):
        locator.evaluate(LATER)
        return locator.bounding_box()["y"]

    assert 0 <= top(page.locator("#run h2")) < 600
    link = page.locator(".row[data-op=op_090] a")
    link.evaluate("link => link.scrollIntoView({block: 'center'})")
    place = top(link)
    link.click()
    expect(page.locator(".line:visible")).to_have_count(1)
    page.go_back()
    assert top(link) == pytest.approx(place, abs=2)
    page.reload()
    assert top(link) == pytest.approx(place, abs=2)
    page.evaluate("location.hash = 'finding-op_100'")
    assert 0 <= top(page.locator("#finding-op_100")) < 120


def test_a_copied_link_opens_a_finding_that_is_folded_away(report, recorded):
    found = next(each for each in recorded["every"] if each["op"] == "reduce_min")
    anchor = f"#finding-{found['id']}"
    page = report(f"{anchor}?op=reduce_min")
    page.locator(anchor).get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == page.url.partition("#")[0] + anchor
    other = page.context.new_page()
    other.goto(link)
    expect(other.locator(f"{anchor} .lines")).to_be_in_viewport()


def test_the_open_finding_and_the_filters_never_disagree(report, recorded):
    anchor = f"#finding-{recorded['findings'][0]['id']}"
    page = report(f"{anchor}?op=gather_nd")
    expect(page.locator(f"{anchor} .lines")).to_be_visible()
    at(page, anchor)
    page.get_by_label("op", exact=True).fill("gather_nd")
    at(page, "#?op=gather_nd")


def test_an_unknown_finding_or_filter_says_so(report, recorded):
    page = report("#finding-cumsum-000000?precision=int4")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text('no finding "cumsum-000000"')
    expect(page.get_by_role("alert")).to_contain_text('no precision "int4"')
    assert len(left(page)) == len(recorded["every"])
    page.locator("#findings > .finding summary").first.click()
    expect(page.get_by_role("alert")).to_be_hidden()
