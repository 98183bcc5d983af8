"""What the page of a recorded report shows, at each size, and what can be taken from it."""

import re
import shlex
import shutil

import pytest
from helpers import cli

expect = pytest.importorskip("playwright.sync_api", reason="needs the dev extra").expect

WIDTHS = [390, 700, 910, 1060, 1100, 1400]
OPEN_FOLDS = "document.querySelectorAll('details:not(.finding)').forEach(d => d.open = true)"
# Whatever scrolls sideways, or is wider than the room it has.
TOO_WIDE = """[...document.querySelectorAll('html, body *:not(input, select, .grid, .grid *)')]
    .filter(node => node.checkVisibility() && node.scrollWidth > node.clientWidth + 1)
    .filter(node => node.clientWidth).map(node => node.outerHTML.slice(0, 120))"""
# Whether nothing lies over the element's top edge.
UNCOVERED = """node => { const box = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(box.left + 40, box.top + 2)) }"""
# The lowest contrast of any text with its background, and the page's own luminance.
CONTRAST = """() => {
    const linear = x => x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4;
    const light = color => color.match(/[\\d.]+/g).slice(0, 3)
        .reduce((sum, x, i) => sum + linear(x / 255) * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = node => { const color = getComputedStyle(node).backgroundColor;
        return color === 'rgba(0, 0, 0, 0)' ? behind(node.parentElement) : light(color) };
    const ratios = [...document.querySelectorAll('body *:not(.grid *)')]
        .filter(node => node.checkVisibility() && node.textContent.trim())
        .map(node => light(getComputedStyle(node).color) / behind(node));
    return [Math.min(...ratios.map(r => Math.max(r, 1 / r))), behind(document.body)] }"""


def anchor(finding):
    return f"#finding-{finding['id']}"


def wrong_values(recorded):
    return [each for each in recorded["every"] if (each["difference"] or {}).get("window")]


@pytest.mark.parametrize("size", [(390, 844), (1400, 720)])
def test_the_first_screen_has_the_verdict_tensorrt_and_the_new_findings(report, recorded, size):
    page = report(size=size)
    new = [each for each in recorded["findings"] if each["status"] == "new"]
    expect(page.locator("h1")).to_contain_text(f"Failed: {len(new)} new findings")
    tested = re.compile(r"TensorRT 8\.5\.3 was tested on NVIDIA H\d00.*judged, \d+ blocked")
    expect(page.locator("#tensorrt")).to_have_text(tested)
    expect(page.locator("header")).to_contain_text(", ".join(recorded["backends"]))
    lines = page.locator(".line:visible")
    expect(lines).to_have_count(len(new))
    for part in (page.locator("h1"), page.locator("#tensorrt"), *lines.all()):
        expect(part).to_be_in_viewport(ratio=1)
    expect(lines.filter(has_text="needs dim<0")).to_contain_text("index_select crash")
    expect(page.locator("#run")).not_to_be_in_viewport()


def test_an_ops_row_has_counts_and_links_and_no_findings_text(report, recorded):
    page = report()
    own = [each for each in recorded["every"] if each["op"] == "cumsum"]
    row = page.locator(".row[data-op=cumsum]")
    assert not any(each["trigger"]["statement"] in row.text_content() for each in own)
    assert "expected" not in row.text_content()
    row.get_by_role("link", name=f"{len(own)} findings").click()
    expect(page.locator(".line:visible .op")).to_have_text(["cumsum"] * len(own))


def test_known_bugs_with_one_cause_are_printed_once(report, recorded):
    page = report("#preexisting")
    causes = [each["cause"] for each in recorded["every"] if each["cause"]]
    text = page.locator("main").inner_text()
    assert len(set(causes)) < len(causes) and {text.count(cause) for cause in causes} == {1}
    (softmax,) = (op for op in recorded["ops"] if op["op"] == "softmax")
    causes = [bug["cause"] for bug in softmax["known_bugs"]]
    text = page.locator(".row[data-op=softmax]").text_content()
    assert len(set(causes)) < len(causes) and {text.count(cause) for cause in causes} == {1}


def test_a_green_op_shows_what_was_tried_and_what_was_never_reached(report, recorded):
    (reach,) = (op["reach"] for op in recorded["ops"] if op["op"] == "gather_nd")
    row = report().locator(".row.passed[data-op=gather_nd]")
    row.locator(".op").click()
    lines = (line.split("\t") for line in row.locator(".reach tbody tr").all_inner_texts())
    shown = {name: [set(filter(None, x.split(" · "))) for x in both] for name, *both in lines}
    names = {"X dtype": "X.dtype", "X rank": "X.rank", "X dynamic dims": "X.dynamic"}
    for name, feature in names.items():
        tried = {value for value, n in reach[feature].items() if n}
        assert tried and shown[name] == [tried, set(reach[feature]) - tried]
    assert "int64" in shown["X dtype"][1]
    expect(row.page.locator(".row[data-op=cumsum] .reach")).to_contain_text("reverseFalse · True")


def test_a_crash_shows_its_whole_log_and_both_installs(report, recorded):
    crash = max(recorded["every"], key=lambda each: len(each["log"]))
    finding = report(anchor(crash), size=(390, 844)).locator(anchor(crash))
    assert len(crash["log"]) > 2000 and finding.locator(".log").inner_text() == crash["log"]
    expect(finding).to_contain_text("this one crash the base crash")
    new = next(each for each in recorded["every"] if each["base"] and each["status"] == "new")
    expect(finding.page.locator(anchor(new))).to_contain_text("this one mismatch the base pass")


def test_numbers_say_what_they_are(report, recorded):
    page = report()
    for finding in wrong_values(recorded):
        worst = finding["difference"]["worst"][0]
        text = f"got {worst['actual']}, expected {worst['expected']}"
        expect(page.locator(f"{anchor(finding)} .lines")).to_contain_text(text)
    tolerances = " ".join(page.locator(".tolerance").all_text_contents())
    assert "No sensible tolerance" in tolerances and "e+" not in tolerances
    rounded = next(each for each in wrong_values(recorded) if "2^24" in each["cause"])
    cells = report(anchor(rounded)).locator(".grid .selected")
    expect(cells).to_have_count(3)
    worst = rounded["difference"]["worst"][0]
    expected, actual, _ = map(float, cells.all_inner_texts())
    assert expected - actual == worst["expected"] - worst["actual"] != 0


def test_each_merged_run_has_its_options_without_the_empty_ones(report, recorded):
    texts = report().locator("#run .options").all_inner_texts()
    for text, run in zip(texts, recorded["runs"], strict=True):
        options = run["options"]
        assert f"seed {run['seed']} op {', '.join(options['op'])} " in text
        assert ("no-known-bugs" in text) == options["no_known_bugs"]
        assert ("against" in text) == bool(options["against"])
        assert not re.search("None|False|True|precision|time-budget|baseline", text)


def test_the_replay_command_works_in_a_folder_that_has_moved(report, recorded, downloaded):
    found = next(each for each in recorded["every"] if each["features"].get("exclusive") == "True")
    page = report(anchor(found))
    page.locator(anchor(found)).get_by_label("Copy: Replay").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    *start, backend = shlex.split(command)
    assert (start[:3], backend) == (["python", "-m", "trt_ut"], "paddle-trt")
    done = cli(*start[3:], "onnxruntime", cwd=downloaded)  # which gets this case wrong too
    assert done.returncode == 1 and f"{found['case']}: mismatch" in done.stdout
    summary = (downloaded / "summary.md").read_text()
    made_in = shlex.split(found["replay"])[4].removesuffix(found["case"])
    assert command in summary and made_in not in summary + page.content()


def test_files_download_even_from_the_page_alone(visit, recorded, downloaded, tmp_path):
    found = next(each for each in recorded["every"] if each["reproducer"])
    shutil.copy(downloaded / "index.html", tmp_path)
    page = visit(tmp_path / "index.html", anchor(found))
    for name, path in (("Case file", found["case"]), ("Standalone script", found["reproducer"])):
        with page.expect_download() as download:
            page.locator(anchor(found)).get_by_role("link", name=name).click()
        assert f"findings/{download.value.suggested_filename}" == path
        assert download.value.path().read_bytes() == (downloaded / path).read_bytes()


def test_the_replay_command_works_beside_a_case_file_that_was_downloaded(
    report, recorded, tmp_path
):
    found = next(each for each in recorded["every"] if each["features"].get("exclusive") == "True")
    finding = report(anchor(found)).locator(anchor(found))
    with finding.page.expect_download() as download:
        finding.get_by_role("link", name="Case file").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    command = shlex.split(finding.locator(".copyable pre").first.inner_text())
    done = cli(*command[3:-1], "onnxruntime", cwd=tmp_path)
    assert done.returncode == 1 and ": mismatch" in done.stdout


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_scrolls_sideways_or_hides_under_the_filter_bar(report, recorded, width):
    page = report(size=(width, 600))
    page.evaluate(OPEN_FOLDS)
    for finding in recorded["every"]:
        page.evaluate("hash => { location.hash = hash }", anchor(finding))
        shown = ".readout" if finding in wrong_values(recorded) else ".lines"
        expect(page.locator(f"{anchor(finding)} {shown}")).to_be_visible()
        assert page.evaluate(TOO_WIDE) == []
        assert page.locator(f"{anchor(finding)} summary").evaluate(UNCOVERED)
    for section in ("findings", "preexisting", "ops", "run"):
        page.locator(f"nav [href='#{section}']").click()
        assert page.locator(f"#{section} h2").evaluate(UNCOVERED)


def test_a_phone_has_the_filters_behind_a_button(report):
    page = report(size=(390, 844))
    expect(page.get_by_label("precision")).to_be_hidden()
    page.get_by_role("button", name="Filters", exact=True).click()
    page.get_by_label("precision").select_option("fp16")
    expect(page.get_by_role("button", name="Filters (1)")).to_be_visible()
    assert page.evaluate(TOO_WIDE) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_its_text_is_legible(report, recorded, scheme):
    page = report(anchor(wrong_values(recorded)[0]), scheme=scheme)
    page.evaluate(OPEN_FOLDS)
    contrast, luminance = page.evaluate(CONTRAST)
    assert contrast >= 4.5 and (luminance < 0.2) == (scheme == "dark")


def test_the_keyboard_reaches_every_cell_of_a_heat_map(report, recorded):
    def rows(finding):
        return finding["difference"]["window"]["actual"]

    found = max(wrong_values(recorded), key=lambda f: min(len(rows(f)), len(rows(f)[0])))
    page, height, width = report(anchor(found)), len(rows(found)), len(rows(found)[0])
    readout = page.locator(".readout")
    expect(readout).to_be_visible()
    page.locator(anchor(found)).get_by_label("Copy: Replay").focus()
    for key in ("Tab", *["ArrowUp"] * height, *["ArrowLeft"] * width):
        page.keyboard.press(key)
    seen = []
    for _ in range(height):
        for _ in range(width):
            seen.append(float(re.search("actual ([^,]+)", readout.inner_text())[1]))
            page.keyboard.press("ArrowRight")
        for key in (*["ArrowLeft"] * width, "ArrowDown"):
            page.keyboard.press(key)
    assert min(height, width) > 1 and seen == [value for row in rows(found) for value in row]
    page.keyboard.press("Tab")
    expect(page.locator("figure").nth(1).locator(".selected")).to_be_focused()
